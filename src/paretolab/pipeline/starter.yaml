# What `paretolab init` writes for each packaged domain: a comment, and a small study with the
# methods that the manual starts with. A domain's own `example` takes the place of `study`.
circuit:
  about: |
    Searches for a multiplier's compressor tree, beside the classic trees. For netlists alone,
    `paretolab design` needs no config. For your own Verilog and cells, use
      problem: {kind: rtl, file: mac.v, library: cells.lib}
  study:
    problem: {kind: multiplier, bits: 8}
    methods:
      - tdm
      - dadda
      - {name: annealing, evaluations: 1000}
      - {name: dqn, evaluations: 1000}
control:
  about: |
    Learns a policy for a Gymnasium environment, and compares it with a hand-coded controller.
    Both are in heater.py: put your own module in its place.
monitoring:
  about: |
    Compares patrols of a team that keeps finding moving targets. For your own site and tracks, use
      problem: {site: site.geojson, tracks: tracks.csv, agents: 2, agent_speed: 15, sensing_range: 300}
  study:
    problem: {agents: 2, targets: [6], speeds: [20], scenarios: 20}
    methods: [planner, regions, tsp_loop]
offline:
  about: |
    Learns a policy from a log, and estimates its gain. Here a simulator makes the log. For your own,
    remove `steering`, and use
      problem: {kind: log, base: log.csv, columns: {episode: batch, state: [temp, load], action: mode, cost: kwh}}
    With continuous actions, put `iql` and `td3_bc` in the place of `safe`.
  study:
    problem: {kind: swimmer, train_copies: 2, ope_copies: 2, expert_episodes: 100}
    methods: [safe, cloning, steering]
routing:
  about: |
    Trains a model to build routes, and compares it with a heuristic. For routes through your own
    sites, `paretolab solve` needs no config.
  study:
    problem: {kind: tsp, size: 20}
    test: {sizes: [20, 50], instances: 200}
    methods:
      - {name: reinforce, steps: 1000}
      - farthest_insertion
