# The figures of docs/monitoring.md: nine cases of 100 scenarios each.
# benchmarks/monitoring_results.py makes its tables from the results.
studies:
  - name: monitoring
    domain: monitoring
    problem: {nodes: 200, budget: 30, targets: [2, 4, 6], speeds: [30, 20, 10], scenarios: 100}
    field_every: 20
    seeds: [0, 1, 2]
    methods: [ppo, random, lawnmower, tsp_loop, planner]
