# The attention model of Kool et al. (2019) and POMO (Kwon et al., 2020), at their published shapes and
# budgets: hours for each run on a GPU, and days on a CPU. docs/routing.md lists what differs.
studies:
  - name: published-tsp20
    domain: routing
    problem: {kind: tsp, size: 20}
    seeds: [0, 1, 2]
    methods:
      - &attention-model
        name: attention-model
        algorithm: reinforce
        baseline: rollout
        steps: 250000 # 128 million instances
        batch_size: 512
        rollouts: 1
        entropy_bonus: 0
        model: &shape {layers: 3, width: 128, heads: 8, expansion: 4, norm: batch, distance_terms: false, tanh_clip: 10}
        optimiser: adam
        learning_rate: 1e-4
        schedule: constant
        validations: 100
        validation_instances: 10000
        device: auto
        runtime: 2880
      - &pomo
        <<: *attention-model
        name: pomo
        baseline: shared
        steps: 800000 # 51 million instances
        batch_size: 64
        rollouts: 20
        forced_starts: 1
        model: {<<: *shape, layers: 6, norm: instance}
  - name: published-tsp50
    domain: routing
    problem: {kind: tsp, size: 50}
    seeds: [0, 1, 2]
    methods: [*attention-model, {<<: *pomo, rollouts: 50}]
  - name: published-tsp100
    domain: routing
    problem: {kind: tsp, size: 100}
    seeds: [0, 1, 2]
    methods: [*attention-model, {<<: *pomo, rollouts: 100}]
  - name: published-op20
    domain: routing
    problem: {kind: op, size: 20, prize: dist}
    seeds: [0, 1, 2]
    methods: [*attention-model, tsiligirides]
