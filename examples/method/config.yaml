# paretolab run examples/method/config.yaml
studies:
  - name: habit-example
    domain: offline
    problem: {kind: swimmer, expert_episodes: 4, ope_share: 0}
    fresh_targets: 10
    methods:
      - {name: habit, algorithm: "habit:Habit", sweep: {smoothing: [1, 1000]}}
