# The models that `paretolab solve` uses. Each run's weights.safetensors is copied to
# src/paretolab/routing/models/KIND.safetensors.
studies:
  - name: shipped-tsp
    domain: routing
    problem: {kind: tsp, size: 50}
    seeds: [0]
    methods:
      - {name: reinforce, sizes: [50, 35, 65], steps: 5000, forced_starts: 0.5, entropy_bonus: 0.05, validations: 10,
         validation_instances: 100}
      - nearest_neighbour
      - farthest_insertion
  - name: shipped-op
    domain: routing
    problem: {kind: op, size: 50, prize: dist}
    test: {sizes: [20], decodings: [greedy, multistart]}
    seeds: [0]
    methods:
      - {name: reinforce, sizes: [20, 50], prizes: [const, unif, dist], steps: 2400, forced_starts: 0.25,
         entropy_bonus: 0.2, validations: 5, validation_instances: 100}
      - tsiligirides
