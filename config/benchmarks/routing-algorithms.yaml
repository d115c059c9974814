# The routing algorithms at equal processor time: about 6 minutes each on TSP20, and 3 on OP20.
studies:
  - name: tsp20
    domain: routing
    problem: {kind: tsp, size: 20}
    test: {sizes: [20], decodings: [greedy, multistart, augment]}
    seeds: [0]
    methods:
      - {name: reinforce, steps: 8400, <<: &batch {batch_size: 32, rollouts: 16}}
      - {name: pg, steps: 7800, <<: *batch}
      - {name: a2c, steps: 5500, <<: *batch}
      - {name: ppo, steps: 3400, <<: *batch}
      - {name: dqn, steps: 5200, <<: *batch}
      - {name: sac, steps: 2700, <<: *batch}
      - {name: straight_through, steps: 1000, <<: *batch}
      - nearest_neighbour
      - farthest_insertion
      - random
  - name: op20
    domain: routing
    problem: {kind: op, size: 20, prize: dist}
    test: {sizes: [20], decodings: [greedy, multistart, augment]}
    seeds: [0]
    methods:
      - {name: reinforce, steps: 4000, <<: *batch}
      - {name: pg, steps: 3800, <<: *batch}
      - {name: a2c, steps: 2600, <<: *batch}
      - {name: ppo, steps: 1600, <<: *batch}
      - {name: dqn, steps: 2400, <<: *batch}
      - {name: sac, steps: 1200, target_entropy_ratio: 0.3, <<: *batch}
      - tsiligirides
      - random
