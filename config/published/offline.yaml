# Discrete SAC with the settings published by Chen and Yang, which are `sac`'s defaults: alone, with
# a learned temperature, and with cloning before or between its steps. The logs are simulated. To
# learn from a fluid solver's, replace the two episode counts with `base: raw_base.txt` and
# `expert: raw_expert.txt`.
studies:
  - name: swimmer-published
    domain: offline
    problem: {kind: swimmer, base_episodes: 2000, expert_episodes: 400}
    fresh_targets: 2000
    off_policy:
      true_rollouts: 10000
      fqe: {folds: 5, steps: 20000, batch_size: 256}
      model: {folds: 5, steps: 20000}
    seeds: [0, 1, 2, 3, 4]
    methods:
      - {name: sac, algorithm: sac, checkpoints: [10000, 20000, 30000, 40000]}
      - {name: learned-temperature, algorithm: sac, target_entropy_ratio: 0.43}
      - {name: pretrained, algorithm: sac, pretrain_steps: 10000}
      - {name: interleaved, algorithm: sac, cloning_every: 10000, cloning_steps: 1000}
      - cql
      - cloning
      - steering
      - uniform
