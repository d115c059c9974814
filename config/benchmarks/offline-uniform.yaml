# The ranking of offline.yaml from a harder log: the uniform policy's, which rarely arrives.
studies:
  - name: swimmer-uniform
    domain: offline
    problem: {kind: swimmer, data_seed: 4, base_episodes: 2000, ope_share: 0.6, train_copies: 2}
    off_policy:
      estimators: [wpdis, fqe, wdr, model]
      model: {steps: 12000, batch_size: 128}
    seeds: [0, 1]
    methods:
      - &sac
        name: sac
        algorithm: sac
        sweep: {steps: [1000, 5000]}
        hidden: [64, 64]
        learning_rate: 3e-3
        anneal: true
        discount: 0.95
        tau: 0.05
        temperature: 0.3
      - {<<: *sac, name: cql, algorithm: cql}
      - {<<: *sac, name: pretrained, pretrain_steps: 300}
      - name: cloning
        algorithm: cloning
        sweep: {steps: [100, 600]}
        hidden: [64, 64]
        learning_rate: 3e-3
        anneal: true
        log_every: 10
