TRAIN = pipeline.rule("train", "{study}", RUN)


rule train:
    """Train one method at one seed, from its checkpoint if it has one."""
    input:
        TRAIN.input,
    output:
        TRAIN.output,
    log:
        TRAIN.log,
    benchmark:
        TRAIN.benchmark
    priority: TRAIN.priority
    threads: TRAIN.threads
    resources:
        mem_mb=TRAIN.mem_mb,
        runtime=TRAIN.runtime,
        gpu=TRAIN.gpu,
    params:
        job=TRAIN.key,
        fingerprint=TRAIN.fingerprint,
    message:
        "{params.job}"
    shell:
        JOB
