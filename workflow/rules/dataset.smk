DATASET = pipeline.rule("dataset", "{study}", "{dataset}")


rule dataset:
    """Build one of a study's named datasets."""
    input:
        DATASET.input,
    output:
        DATASET.output,
    log:
        DATASET.log,
    benchmark:
        DATASET.benchmark
    priority: DATASET.priority
    threads: DATASET.threads
    resources:
        mem_mb=DATASET.mem_mb,
        runtime=DATASET.runtime,
        gpu=DATASET.gpu,
    params:
        job=DATASET.key,
        fingerprint=DATASET.fingerprint,
    message:
        "{params.job}"
    shell:
        JOB
