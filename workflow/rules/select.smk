SELECT = pipeline.rule("select", "{study}")


rule select:
    """Pick one policy by its estimates, and confirm it on other episodes."""
    input:
        SELECT.input,
    output:
        SELECT.output,
    log:
        SELECT.log,
    benchmark:
        SELECT.benchmark
    priority: SELECT.priority
    threads: SELECT.threads
    resources:
        mem_mb=SELECT.mem_mb,
        runtime=SELECT.runtime,
        gpu=SELECT.gpu,
    params:
        job=SELECT.key,
        fingerprint=SELECT.fingerprint,
    message:
        "{params.job}"
    shell:
        JOB
