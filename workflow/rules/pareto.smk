PARETO = pipeline.rule("pareto", "{study}")


rule pareto:
    """Find each run's front and hypervolume, and the study's front."""
    input:
        PARETO.input,
    output:
        PARETO.output,
    log:
        PARETO.log,
    benchmark:
        PARETO.benchmark
    priority: PARETO.priority
    group:
        "summaries"
    threads: PARETO.threads
    resources:
        mem_mb=PARETO.mem_mb,
        runtime=PARETO.runtime,
    params:
        job=PARETO.key,
        fingerprint=PARETO.fingerprint,
    message:
        "{params.job}"
    shell:
        JOB
