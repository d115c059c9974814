# Discrete SAC with the settings published by Chen and Yang, which are `sac`'s defaults, beside
# cloning and the baselines. The logs are simulated. To learn from a fluid solver's, replace the
# two episode counts with `base: raw_base.txt` and `expert: raw_expert.txt`.
studies:
  - name: swimmer-published
    domain: offline
    problem: {kind: swimmer, base_episodes: 2000, expert_episodes: 400}
    fresh_targets: 2000
    off_policy:
      true_rollouts: 10000
      fqe: {folds: 5, steps: 20000, batch_size: 256}
    seeds: [0, 1, 2, 3, 4]
    methods: [sac, cloning, steering, uniform]
