# For each config and stage, a hash of its jobs' fingerprints. Those without a reason beside them are release 3925ed1's.
# Change one only with the config itself, or with a `revision`, and give the reason beside it.
config/benchmarks/circuit-ablation.yaml:
  dataset: 96fbfa63bb52
  train: 7d4eb546a2d2
  evaluate: 1be9c37560b9
  collect: 89decae765e8
  pareto: f0ca2ddc1bbd
  summarize: ed78943e794c
  report: 863fa58f3885
  index: 72d67722f896
  track: ce0c8df493da
config/benchmarks/circuit-agents-large.yaml:
  dataset: 3e6e2e841b76
  train: e9d5ffb2325f
  evaluate: ca510e3c5cc2
  collect: 51fac1fda871
  pareto: 43a5c0e62da7
  summarize: e508ac875bf1
  report: c94b1dd75746
  index: c6bcdcb40730
  track: ae3d2370c6eb
config/benchmarks/circuit-agents.yaml:
  dataset: 7e4021028465
  train: 1af8debecc6a
  evaluate: e0861f13961f
  collect: 7dedf7901568
  pareto: 6feb3b08fbb1
  summarize: bf8fa3b11d6a
  report: de5ed5ea170d
  index: 5bfbc6e6029f
  track: c821e3fb2c11
config/benchmarks/circuit-budget.yaml:
  dataset: 7bb8d8d05059
  train: 64441fc4953e
  evaluate: 2faba23d54e1
  collect: 05490345f765
  pareto: 1cfebdde7bfe
  summarize: 358f0f730e06
  report: 1f33372adb7a
  index: 7e809ad35cfe
  track: 0042eed86c8c
config/benchmarks/jellyfish.yaml:
  dataset: 21daa1ac7c36
  train: 7b6aeefef450
  evaluate: 134f24feb613
  collect: 7e13c4ededbb
  summarize: d90f0a877172
  report: 3f4ae8ef41eb
  ope: 6ef9bafc6e9a
  select: 89751852aabd
  index: ef71e915aad6
  track: e489d787833a
config/benchmarks/monitoring.yaml:
  dataset: a5a70646c614
  train: c8c93c9ab94f
  evaluate: 626fc7110522
  collect: 2944ee245db0
  pareto: 4f7bf46bbe54
  summarize: 371712ebfc68
  report: 0acb730771c9
  index: 0f57047d9ed7
  track: 2bb8a7df0a79
config/benchmarks/mul16-synthesis.yaml:
  dataset: 606a80fbad69
  train: 21dc2d9a54ed
  evaluate: ae5ba075b791
  collect: 442330254cad
  pareto: bd3487b65f66
  summarize: 70ddc365aff0
  report: a84a45d9c2a3
  index: 4c14de498aea
  track: 48ea38b35e9a
config/benchmarks/offline-uniform.yaml:
  dataset: dc7aaca96742
  train: 3223566b35b6
  evaluate: 48d7d6c786f0
  ope: cfb953512dd2
  collect: 4cc3fcf84f38
  select: 9639b90904db
  pareto: e85c33fdf066
  summarize: d9bb70b3abdf
  report: ab062596b9be
  index: 458bbbbfe109
  track: dea73fff838e
config/benchmarks/offline.yaml: # `pdis_trimmed` was wrong, so OPE has a new revision
  dataset: 77c3b2d498b2
  train: 18660fe97f73
  evaluate: 004cdbaf1abd
  ope: a5c4bb142668
  collect: 610a9056930c
  select: b9739114c9d4
  pareto: d1b7c718bb9b
  summarize: 3c74d3f37b8d
  report: 3bdb400b06a5
  index: 608674c50a96
  track: 05c24753d43f
config/benchmarks/routing-algorithms.yaml: # `straight_through` has a new revision, and the config has changed
  train: 95010f17a783
  dataset: 22ef7130443b
  evaluate: d3fffb8c0340
  collect: ab3a50585eeb
  pareto: 20892e7a870e
  summarize: 4177be0138b1
  report: df9f681511c6
  index: 69abd90d0802
  track: 5052d898288b
config/benchmarks/routing-tsp50.yaml:
  train: 71695a07adc6
  dataset: d8937a172270
  evaluate: bb04188d102a
  collect: ec32b8e3c6a5
  pareto: 3fed45539e16
  summarize: 56589c84b128
  report: 2958254eb8b4
  index: 930010091fd5
  track: b19903758601
config/config.yaml: # `pdis_trimmed` was wrong, so OPE has a new revision
  dataset: fb415c5b57f3
  train: 052950c404e3
  evaluate: def096d414d4
  ope: 7529c7808e1f
  collect: 65331c86da48
  select: 0a4d05311700
  pareto: d157ad4cc4c5
  summarize: fcad56652d31
  report: 09c5e0a24574
  index: b31e02978773
  track: d1e9fa640dc2
config/published/circuit.yaml: # the config has changed
  dataset: c7b6fc6e0327
  train: 7c77d74feb2c
  evaluate: 0aab22131b88
  collect: 1b50646ea79d
  pareto: b97d9bcec475
  summarize: dfb709ed40b3
  report: 49ef8455a564
  index: 3381cd028aa2
  track: 6a8169bb7b7f
config/published/monitoring.yaml: # the config has changed
  train: 36927e2023e8
  dataset: 2ebb867e9f13
  evaluate: 80917c75f3b7
  collect: d30437d61ca6
  pareto: a38b59cbeed9
  summarize: f05e7804bff2
  report: f6102bc139fc
  index: f14ff84c1bbe
  track: 4f1e787328a0
config/published/offline.yaml: # the config has changed
  dataset: 07ccef1d3f4c
  train: b30bc25a302c
  evaluate: 4b5d8da90416
  ope: 35d653860957
  collect: 7811a516c6df
  select: 35bc304882e5
  pareto: d175242149b8
  summarize: bf6a9d1c438d
  report: e31bb7876a1b
  index: cb9d424fa25b
  track: 78a2750ecac3
config/published/routing.yaml: # the config has changed
  train: 3f89286ce088
  dataset: e09eb72dc2f0
  evaluate: 94b853caaeeb
  collect: a57736647ed3
  pareto: e777156e4f1b
  summarize: a4d5a03d1340
  report: 757a3f0fe0f1
  index: 0d5244f4d3cc
  track: 2eb88de07b15
config/scaled/circuit.yaml: # a newer config
  dataset: 937ddb72f3c0
  train: fe41420a7aac
  evaluate: dafeb6719442
  collect: 81729ac4acc8
  pareto: 2eecb85f4882
  summarize: 720de43a3e06
  report: 6c3cf3977593
  index: 7c42c86ff4d2
  track: 95901c80a92f
config/scaled/monitoring.yaml: # a newer config
  train: c51b2b2068fb
  dataset: 8669f83bf9b2
  evaluate: da9edc355423
  collect: 93cb27bd7614
  pareto: 25e4910b5452
  summarize: c33cc3193066
  report: 5db983467b38
  index: 54c8fc2c9e69
  track: 213a29d32af4
config/scaled/offline.yaml: # a newer config
  dataset: cc18c6d78d7c
  train: 2228ca6d8f44
  evaluate: 8217c684ee97
  ope: 209a22c4f3d4
  collect: 381ed6e1b26b
  select: 8cca3367db2b
  pareto: 1945620a651c
  summarize: db3f2318807b
  report: c2c7cb0c86bf
  index: b4abc4642c6c
  track: 2f205d0480f1
config/scaled/routing.yaml: # a newer config
  train: dab8e32ed04f
  dataset: 2a5f283f8846
  evaluate: 2342245f82ad
  collect: 34649b94c09e
  pareto: acf6a983a30b
  summarize: 11bdce3aa0b9
  report: 607afe6f2988
  index: 34ff13476fb5
  track: e2c89e0d986a
config/shipped-routing.yaml:
  train: 7477a6eef341
  dataset: eb62b025ec22
  evaluate: e27bd6154fb2
  collect: b10b801fa315
  pareto: 7459686962bb
  summarize: fc4facdb87b2
  report: c009a246f4b2
  index: 23768a2a4319
  track: e9bc84288b96
config/smoke.yaml: # `pdis_trimmed` was wrong, so OPE has a new revision, and `straight_through` has a new revision
  dataset: 8ebc9510ca13
  train: e3bf411f4f91
  evaluate: 465310afda43
  ope: b9010a718ae8
  collect: 9c8d24888f58
  select: a2d0238f5284
  pareto: 6fcda88aefd4
  summarize: e7590e1a4b82
  report: 422af724a8af
  index: 32d79c4366dd
  track: 3feb354a2ba4
examples/domain/config.yaml:
  train: 8482854a78c5
  evaluate: fc36fcceb1ca
  collect: eba3fcbddb4a
  pareto: 17ab4de8e1fd
  summarize: a9efa201fd54
  report: 5b4d3965fac6
  index: 8fb68d21f7e1
  track: d4553a24ddb0
examples/method/config.yaml:
  dataset: 7726a904c20d
  train: 8fcaa1865417
  evaluate: 753e77ec648e
  collect: e20b4ccc368e
  pareto: 70b97095275a
  summarize: dcf25a376b57
  report: e1c7c74f8329
  index: 2d05d8b9b680
  track: d11acd1f2613
examples/problem/config.yaml:
  train: 244ed4c42912
  dataset: f289599e8037
  evaluate: 0ee9bf82b5f9
  collect: 4b720a849d08
  pareto: 28f65a2e16ea
  summarize: 1fcf4f6d101b
  report: eb3ba79a4bc8
  index: fcb0827340d5
  track: 4ca06003a3da
