REPORT = pipeline.rule("report", "{study}")


rule study_report:
    """Write a study's report."""
    input:
        REPORT.input,
    output:
        REPORT.output,
        report(
            directory(REPORT.figures),
            patterns=["{figure}.png"],
            category="{study}",
            labels={"figure": "{figure}"},
        ),
    log:
        REPORT.log,
    benchmark:
        REPORT.benchmark
    priority: REPORT.priority
    group:
        "summaries"
    threads: REPORT.threads
    resources:
        mem_mb=REPORT.mem_mb,
        runtime=REPORT.runtime,
    params:
        job=REPORT.key,
        fingerprint=REPORT.fingerprint,
    message:
        "{params.job}"
    shell:
        JOB


INDEX = pipeline.rule("index")


rule index:
    """Write the index of all studies in the folder."""
    input:
        INDEX.input,
    output:
        INDEX.output,
    log:
        INDEX.log,
    benchmark:
        INDEX.benchmark
    localrule: True
    threads: INDEX.threads
    resources:
        mem_mb=INDEX.mem_mb,
        runtime=INDEX.runtime,
    params:
        job=INDEX.key,
        fingerprint=INDEX.fingerprint,
    message:
        "{params.job}"
    shell:
        JOB
