# Every domain, trainer and stage at the smallest size that runs. The scores mean nothing.
# The tests interrupt each trainer here, so each must reach at least two checkpoints.
studies:
