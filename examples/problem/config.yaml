# paretolab run examples/problem/config.yaml
studies:
  - name: deliveries
    domain: routing
    problem: {kind: "cvrp:Cvrp", size: 10, capacity: 20}
    test: {sizes: [20], instances: 50}
    methods:
      - {name: reinforce, steps: 300}
      - nearest_neighbour
