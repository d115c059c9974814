# The published flow on a 16-bit multiplier: every tree goes through Yosys and ABC.
# The search is short, as each new tree costs seconds.
studies:
  - name: mul16-synthesis
    domain: circuit
    problem: {kind: multiplier, bits: 16, library: nangate45}
    evaluator: synthesis
    test: {designs: 2, targets: 6}
    methods:
      - wallace
      - dadda
      - tdm
      - {name: dqn, algorithm: dqn, steps: 60, episode_steps: 10, batch_size: 16, learning_rate: 1e-3, epsilon_steps: 30}
