# Can a search improve on the best classic tree? Each starts from the TDM tree, really evaluates
# 1,000 trees, and gets the same light refinement. The agents are set as in circuit-agents.yaml,
# and annealing is cooler because an edit changes a larger tree's cost less.
studies:
  - name: circuit-agents-mul16
    domain: circuit
    problem: {kind: multiplier, bits: 16, library: nangate45}
    test: {designs: 2, effort: light, sign_off: false}
    seeds: [0, 1, 2]
    methods: &methods
      - tdm
      - &budget {name: random, start: tdm, steps: 100000, evaluations: 1000}
      - {<<: *budget, name: annealing, temperature: [1, 0.5]}
      - {<<: *budget, name: dqn, learning_rate: 3e-3, batch_size: 32, update_every: 2, epsilon_steps: 200}
      - <<: *budget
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
    methods: *methods
