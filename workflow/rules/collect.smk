COLLECT = pipeline.rule("collect", "{study}")


rule collect:
    """Gather a study's scores and estimates into evaluation.csv and ope.csv."""
    input:
        COLLECT.input,
    output:
        COLLECT.output,
    log:
        COLLECT.log,
    benchmark:
        COLLECT.benchmark
    priority: COLLECT.priority
    group:
        "summaries"
    threads: COLLECT.threads
    resources:
        mem_mb=COLLECT.mem_mb,
        runtime=COLLECT.runtime,
    params:
        job=COLLECT.key,
        fingerprint=COLLECT.fingerprint,
    message:
        "{params.job}"
    shell:
        JOB
