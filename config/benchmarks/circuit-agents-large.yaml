# Can a search improve on the best classic tree? Each starts from the TDM tree, really evaluates
# 1,000 trees, and gets the same light refinement. The agents are set as in circuit-agents.yaml.
studies:
  - name: circuit-agents-mul16
    domain: circuit
    problem: {kind: multiplier, bits: 16, library: nangate45}
    test: {designs: 2, effort: light, sign_off: false}
    seeds: [0, 1, 2]
    methods:
      - tdm
      - &random {name: random, start: tdm, steps: 100000, evaluations: 1000}
      # Cooler than at 8 bits, because an edit changes a larger tree's cost less.
      - {<<: *random, name: annealing, temperature: [1, 0.5]}
      - &dqn {<<: *random, name: dqn, learning_rate: 3e-3, batch_size: 32, update_every: 2, epsilon_steps: 200}
      - &multitask
        <<: *random
        name: multitask
        learning_rate: 3e-3
        batch_size: 32
        epsilon_steps: 50
        loss: every
        admit: diverse
        restart: score
        restart_power: 4
  - name: circuit-agents-sum8x16
    domain: circuit
    problem: {kind: adder, operands: 8, bits: 16, library: nangate45}
    test: {designs: 2, effort: light, sign_off: false}
    seeds: [0, 1, 2]
    methods:
      - tdm
      - *random
      - {<<: *random, name: annealing, temperature: [2, 1.5]}
      # With the usual epsilon it circles among known trees here, and cannot spend its budget.
      - {<<: *dqn, epsilon: [0.9, 0.6]}
      - *multitask
