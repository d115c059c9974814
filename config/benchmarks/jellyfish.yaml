# Cloning from the public expert log of Chen and Yang: 574 transitions in 4 episodes.
# The log comes from a fluid solver, so there is no simulator to score the policies in.
studies:
  # The whole log. Agreement here is training accuracy.
  - name: jellyfish
    domain: offline
    problem: {kind: swimmer, expert: jellyfish-expert, ope_share: 0}
    seeds: [0, 1, 2]
    methods:
      - {name: cloning, algorithm: cloning, steps: 2000, learning_rate: 1e-3}
      - steering

  # Two episodes to learn from, and two to test on.
  - name: jellyfish-held-out
    domain: offline
    problem: {kind: swimmer, expert: jellyfish-expert, ope_share: 0.5}
    off_policy: {estimators: [pdis, wpdis]}
    seeds: [0, 1, 2]
    methods:
      - {name: cloning, algorithm: cloning, steps: 2000, learning_rate: 1e-3}
      - steering
