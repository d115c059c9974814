# For each config and stage, a hash of its jobs' fingerprints. These are release 3925ed1's.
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
config/benchmarks/offline.yaml:
  dataset: 77c3b2d498b2
  train: 18660fe97f73
  evaluate: 004cdbaf1abd
  ope: 168fbfc25235
  collect: 7dce8ee8e1d3
  select: 53fc709af899
  pareto: f2e13e528f92
  summarize: 96a525ca682f
  report: 351d3ad1254f
  index: d43cee120b23
  track: f6891ea9da03
config/benchmarks/routing-algorithms.yaml:
  train: 21eb3f1890d1
  dataset: 22ef7130443b
  evaluate: ee969296592a
  collect: 654550946e93
  pareto: b08effa70c9c
  summarize: 169b5c358a6c
  report: a8e7a4966aa3
  index: 87a4da491ba5
  track: e6c78876e641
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
config/config.yaml:
  dataset: fb415c5b57f3
  train: 052950c404e3
  evaluate: def096d414d4
  ope: 62feeed449e7
  collect: 0dd12270329d
  select: 6acd30115a42
  pareto: df9c4134d7ce
  summarize: d9c17dc2c289
  report: b58b7619cd40
  index: 23fc077436df
  track: b8f578397c9d
config/published/circuit.yaml:
  dataset: db0f04cca5dd
  train: 2782b4e23357
  evaluate: dcbeff28a083
  collect: cd3b6f12ba98
  pareto: 81a8721be4f9
  summarize: f252644952f2
  report: 20a6a6976c85
  index: 8718a69a0575
  track: 46a120a51a7f
config/published/monitoring.yaml:
  train: d04e4e58702a
  dataset: 2ebb867e9f13
  evaluate: 3b051306b69d
  collect: 5f066005898a
  pareto: 281003f885bc
  summarize: 16929939b9eb
  report: 8bc75887c7d1
  index: 3b4e54d88ea5
  track: 24f24c56e105
config/published/offline.yaml:
  dataset: d9f9f76ee18f
  train: 519860e995ae
  evaluate: 8981dc46f316
  ope: aaff3eb1de99
  collect: 769430c6af71
  select: d11eb237dcb3
  pareto: b233cf0e185e
  summarize: 47f339acbad7
  report: 2890ea587e04
  index: 8a1e713e6704
  track: 3dc176783cc4
config/published/routing.yaml:
  train: a1932a36bac5
  dataset: ed53a577f706
  evaluate: 195cdbdf0e3d
  collect: 67310eec583f
  pareto: d41e652803d7
  summarize: 7e50644eebd8
  report: 9cfd30f01683
  index: 55d3394cee67
  track: 79b8684d2064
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
config/smoke.yaml:
  dataset: 8ebc9510ca13
  train: 58e22abdfbcc
  evaluate: 06b9628582f5
  ope: f4f9e576ecee
  collect: 15c4865dafa9
  select: 63b1e55ec61d
  pareto: 4c81ffe11957
  summarize: 812639cd604d
  report: bc86112d5e44
  index: 581821b0599c
  track: 05231f08a05c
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
