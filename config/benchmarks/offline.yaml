# Can the log alone rank trained policies? Each study trains 24 on a dataset of its own: SAC, CQL,
# pretrained SAC and cloning, at three budgets and two seeds. The settings were chosen on another
# dataset, `data_seed: 100`. docs/ope.md has the results.
studies:
  - &study
    name: swimmer
    domain: offline
    # The behaviour policy steers, with half of its decisions random. OPE keeps its targets.
    problem: &problem
      kind: swimmer
      data_seed: 1
      base_episodes: 4000
      base_random_share: 0.5
      ope_share: 0.75
      train_copies: 2
      ope_copies: 1
      ope_shift: 0
    off_policy:
      true_rollouts: 4000
      model: {steps: 12000, batch_size: 128}
    fresh_targets: 1000
    seeds: [0, 1]
    methods:
      - &sac
        name: sac
        algorithm: sac
        sweep: {steps: [600, 1500, 6000]}
        hidden: [64, 64]
        learning_rate: 3e-3
        anneal: true
        discount: 0.95
        tau: 0.05
        temperature: 0.3
        log_every: 20
      - {<<: *sac, name: cql, algorithm: cql}
      - {<<: *sac, name: pretrained, pretrain_steps: 300}
      - name: cloning
        algorithm: cloning
        sweep: {steps: [60, 150, 600]}
        hidden: [64, 64]
        learning_rate: 3e-3
        anneal: true
        log_every: 5
      - steering

  - {<<: *study, name: swimmer-2, problem: {<<: *problem, data_seed: 2}}
  - {<<: *study, name: swimmer-3, problem: {<<: *problem, data_seed: 3}}
