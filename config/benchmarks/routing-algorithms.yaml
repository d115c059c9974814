# The routing algorithms at equal processor time: about 6 minutes each on TSP20, and 2.5 on OP20.
# `straight_through` has a short budget, of 300 steps.
studies:
  - name: tsp20
    domain: routing
    problem: {kind: tsp, size: 20}
    test: {sizes: [20], decodings: [greedy, multistart, augment]}
    seeds: [0, 1, 2]
    methods:
      - {name: reinforce, steps: 7500, <<: &batch {batch_size: 32, rollouts: 16}}
      - {name: pg, steps: 7300, <<: *batch}
      - {name: a2c, steps: 4700, <<: *batch}
      - {name: ppo, steps: 3000, <<: *batch}
      - {name: dqn, steps: 4400, <<: *batch}
      - {name: sac, steps: 2300, <<: *batch}
      - {name: straight_through, steps: 300, <<: *batch}
      - nearest_neighbour
      - farthest_insertion
      - random
  - name: op20
    domain: routing
    problem: {kind: op, size: 20, prize: dist}
    test: {sizes: [20], decodings: [greedy, multistart, augment]}
    seeds: [0, 1, 2]
    methods:
      - {name: reinforce, steps: 3300, <<: *batch}
      - {name: pg, steps: 3100, <<: *batch}
      - {name: a2c, steps: 2000, <<: *batch}
      - {name: ppo, steps: 1200, <<: *batch}
      - {name: dqn, steps: 1700, <<: *batch}
      - {name: sac, steps: 900, target_entropy_ratio: 0.3, <<: *batch}
      - tsiligirides
      - random
