# For a cluster without accounting. Its MinJobAge must be 300 or more: see docs/clusters.md.
executor: slurm
slurm-status-command: squeue
slurm-no-account: true
# The most jobs in the queue at once. -j replaces it.
jobs: 100
# A retry resumes from the checkpoint, with 2, 3 and then 4 times the memory and time.
retries: 3
# Seconds for another node's files to show here.
latency-wait: 60
slurm-init-seconds-before-status-checks: 10
# Keeps paths away from a second shell.
slurm-pass-command-as-script: true

# default-resources:
#   slurm_partition: standard

# The most that one job may ask for, in MB and minutes: set them to your partition's limits.
# resources:
#   mem_mb: 64000
#   runtime: 2880
