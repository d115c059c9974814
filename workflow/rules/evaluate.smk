EVALUATE = pipeline.rule("evaluate", "{study}", RUN)


rule evaluate:
    """Score one trained run."""
    input:
        EVALUATE.input,
    output:
        EVALUATE.output,
    log:
        EVALUATE.log,
    benchmark:
        EVALUATE.benchmark
    priority: EVALUATE.priority
    threads: EVALUATE.threads
    resources:
        mem_mb=EVALUATE.mem_mb,
        runtime=EVALUATE.runtime,
        gpu=EVALUATE.gpu,
    params:
        job=EVALUATE.key,
        fingerprint=EVALUATE.fingerprint,
    message:
        "{params.job}"
    shell:
        JOB
