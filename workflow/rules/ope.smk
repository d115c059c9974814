OPE = pipeline.rule("ope", "{study}", RUN)


rule ope:
    """Estimate one trained policy's value from logged episodes."""
    input:
        OPE.input,
    output:
        OPE.output,
    log:
        OPE.log,
    benchmark:
        OPE.benchmark
    priority: OPE.priority
    threads: OPE.threads
    resources:
        mem_mb=OPE.mem_mb,
        runtime=OPE.runtime,
        gpu=OPE.gpu,
    params:
        job=OPE.key,
        fingerprint=OPE.fingerprint,
    message:
        "{params.job}"
    shell:
        JOB
