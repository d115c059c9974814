# One model for tours of about 50 cities, in 15 minutes on one core, and how it carries over to other sizes.
studies:
  - name: tsp50
    domain: routing
    problem: {kind: tsp, size: 50}
    test: {sizes: [10, 20, 100], decodings: [greedy, augment]}
    seeds: [0]
    methods:
      - {name: reinforce, sizes: [50, 35, 65], steps: 5000, forced_starts: 0.5, entropy_bonus: 0.05, validations: 10,
         validation_instances: 100}
      - nearest_neighbour
      - farthest_insertion
