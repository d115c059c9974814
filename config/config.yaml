# The demo: every domain, visibly learning, with no downloads.
# It has few seeds, to be quick: a comparison needs five or more. docs/workflow.md describes the keys.
studies:
  # Balance a pole, in Gymnasium's CartPole. The most that an episode can return is 500.
  - name: pole-demo
    domain: control
    problem: {env: CartPole-v1}
    test_episodes: 20
    seeds: [0, 1]
    methods:
      - {name: ppo, steps: 30000, validations: 6}
      - random
  # Steer a swimmer to its target. `safe` and SAC see only random strokes; cloning sees the steering rule's.
  - name: swimmer-demo
    domain: offline
    problem: {kind: swimmer, ope_share: 0.5, train_copies: 2, ope_copies: 2, expert_episodes: 100}
    off_policy: {true_rollouts: 1000, fqe: {steps: 1500}, model: {batch_size: 128, rollouts: 300}}
    seeds: [0]
    methods:
      - safe
      - name: sac
        algorithm: sac
        steps: 3000
        hidden: [64, 64]
        batch_size: 128
        learning_rate: 3e-3
        anneal: true
        discount: 0.95
        tau: 0.05
        temperature: 0.3
      - {name: cloning, algorithm: cloning, steps: 1500, hidden: [64, 64], learning_rate: 5e-3, anneal: true}
      - steering
      - uniform
  # Search the compressor trees of an 8-bit multiplier, then refine the best into proved netlists.
  # `paretolab design` does the same with TDM's tree, more encodings and more effort.
  - name: mul8
    domain: circuit
    problem: {kind: multiplier, bits: 8}
    test: {designs: 2, encodings: [lean-radix4]}
    seeds: [0]
    methods:
      - {name: dqn, evaluations: 800, learning_rate: 3e-3, batch_size: 32, update_every: 2, epsilon_steps: 200}
      - {name: random, evaluations: 800}
      - tdm
  # Persistent monitoring of moving targets. The policy clones a planner, then goes on with PPO.
  - name: watch-demo
    domain: monitoring
    problem: {targets: 4, speeds: 10, budget: 15, scenarios: 12}
    training: {targets: [3, 4], speed_ratio: [0.05, 0.1], budget: 10, demonstrations: 16}
    animation_frames: 80
    seeds: [0]
    methods:
      - {name: ppo, cloning_steps: 512, relabelling_steps: 5120, steps: 2048, environments: 32,
         rollout_steps: 16, batch_size: 128}
      - planner
      - tsp_loop
  # Learn to build short tours of 20 cities, and try the model on 50.
  - name: tsp-demo
    domain: routing
    problem: {kind: tsp, size: 20}
    test: {sizes: [50], instances: 100, decodings: [greedy, multistart, augment]}
    seeds: [0]
    methods:
      - {name: reinforce, steps: 400, model: {layers: 2}, validations: 10, validation_instances: 100}
      - nearest_neighbour
