# Small studies that give every section that a report can have. The scores mean nothing.
tracking: at_end
studies:
  - name: tuned
    domain: control
    problem: {env: "heater:Heater", max_steps: 20, objectives: {error: min, energy: min}}
    validation_episodes: 1
    test_episodes: 3
    seeds: [0]
    methods:
      - {name: tradeoffs, tradeoffs: 2, <<: &a2c {algorithm: a2c, steps: 64, n_envs: 1, n_steps: 16, validations: 2}}
      - name: tuned
        <<: *a2c
        tune: {trials: 3, seeds: 1, space: {learning_rate: {log: [1.0e-4, 1.0e-1]}, gamma: [0.9, 0.99]}}
      - {name: pid, algorithm: fixed, policy: "heater:pid"}
  - name: games
    domain: arcade:Arcade
    seeds: [0, 1, 2, 3, 4]
    methods:
      - {name: swept-with-a-long-name, algorithm: player, sweep: {skill: [0.5, 0.8], noise: [0.123456789012345]}}
      - {name: wild, algorithm: player, diverges: [0, 1]}
  - name: log
    domain: offline
    problem: &log
      kind: log
      base: data/chiller_export.csv
      columns: {episode: batch_id, time: ts, state: [supply_temp, load, grade], action: compressor, cost: kwh}
    off_policy: &brief {resamples: 20, fqe: {steps: 4, hidden: [8]}, model: {steps: 4, hidden: [8], rollouts: 2}}
    seeds: [0]
    methods: &cloning [{name: cloning, steps: 20, hidden: [8]}, uniform]
  - name: simulated
    domain: offline
    problem: {<<: *log, env: "chiller:Chiller", codes: {grade: [A, B], compressor: ["OFF", LOW, HIGH]}}
    off_policy: {<<: *brief, true_rollouts: 4}
    seeds: [0]
    methods: *cloning
  - name: port
    domain: monitoring
    problem: {site: data/port_site.geojson, tracks: data/port_tracks.csv, agents: 2, agent_speed: 15,
              sensing_range: 300, scenarios: 3}
    animation_frames: 12
    seeds: [0]
    methods: [planner, regions]
  - name: tsp
    domain: routing
    problem: {kind: tsp, size: 6}
    test: {sizes: [], instances: 4, decodings: [greedy, multistart]}
    seeds: [0]
    methods:
      - {name: reinforce, steps: 4, batch_size: 2, rollouts: 4, validations: 2, validation_instances: 4,
         model: {layers: 1, width: 16, heads: 2}}
      - nearest_neighbour
  - name: multiplier
    domain: circuit
    problem: {kind: multiplier, bits: 4}
    test: {designs: 1, effort: none}
    seeds: [0]
    methods:
      - {name: multitask, steps: 9, episode_steps: 3, batch_size: 4, width: 4, tasks: 2, scheduler: meta,
         schedule_from: 1, schedule_every: 1, test_every: 2}
      - dadda
