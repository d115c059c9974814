TRACK = pipeline.rule("track")


rule track:
    """Carry everything into MLflow. The output is a stamp, never the database."""
    input:
        TRACK.input,
    output:
        TRACK.output,
    log:
        TRACK.log,
    benchmark:
        TRACK.benchmark
    localrule: True
    threads: TRACK.threads
    resources:
        mem_mb=TRACK.mem_mb,
        runtime=TRACK.runtime,
    params:
        job=TRACK.key,
        fingerprint=TRACK.fingerprint,
    message:
        "{params.job}"
    shell:
        JOB
