# A failed run does not stop the others.
keep-going: true
# After an interruption the same command resumes.
rerun-incomplete: true
# The default scheduler starts a solver for every choice of jobs.
scheduler: greedy
