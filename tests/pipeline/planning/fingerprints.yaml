# For each config and stage, a hash of its jobs' fingerprints. Those without a reason beside them are release 3925ed1's.
# Change one only with the config itself, or with a `revision`, and give the reason beside it.
# Intervals and verdicts were too confident, so every stage from `collect` on has a new revision.
# Off-policy estimates were wrong for episodes cut short, and too sure of a fit, so offline studies' `ope`, `select` and dataset `dynamics` have one too.
config/benchmarks/circuit-ablation.yaml: # the config now has the lean encodings and quick effort
  dataset: d19bf67f0190
  train: 5be406fbf391
  evaluate: ed15ce8498ed
  collect: 7dc8c4756b22
  pareto: b173294639c8
  summarize: 167344a21635
  report: 13e8ecea4585
  index: dad8441eafd9
  track: 7b09723ae1fe
config/benchmarks/circuit-agents-large.yaml: # circuits' power left out glitches, so their evaluation has a new revision
  dataset: 3e6e2e841b76
  train: e9d5ffb2325f
  evaluate: 383e2bf2b7eb
  collect: "959639987776"
  pareto: 1d74ff69d74f
  summarize: bd4396f6b30c
  report: a59d5d6405e8
  index: b90d16209074
  track: 8c2a40422add
config/benchmarks/circuit-agents.yaml: # circuits' power left out glitches, so their evaluation has a new revision
  dataset: 7e4021028465
  train: 1af8debecc6a
  evaluate: f59067122ea5
  collect: c89e4715ef07
  pareto: e16c4905eb0e
  summarize: a914950528ef
  report: 068c16a0f6f2
  index: 29ea97e12920
  track: d4249f15035b
config/benchmarks/circuit-budget.yaml: # circuits' power left out glitches, so their evaluation has a new revision
  dataset: 7bb8d8d05059
  train: 64441fc4953e
  evaluate: 2bef5807ef46
  collect: 8496b9a30644
  pareto: c1a82d4e3b67
  summarize: 8fb2073a1e18
  report: 92c7caabd27e
  index: 1731e9d0d4b5
  track: 6cff472e10d3
config/benchmarks/jellyfish.yaml:
  dataset: 21daa1ac7c36
  train: 7b6aeefef450
  evaluate: 134f24feb613
  collect: 8306513b99e7
  summarize: 0b0cb0d6f720
  report: 7822525d08bd
  ope: effb0e449317
  select: d0ebb2121e18
  index: 1e8408707ce7
  track: 3c3e95ec6144
config/benchmarks/monitoring.yaml:
  dataset: a5a70646c614
  train: c8c93c9ab94f
  evaluate: 626fc7110522
  collect: b62d6921eecf
  pareto: b7564d03ee79
  summarize: 3ce8604ea908
  report: 5f54a12c9ae1
  index: d2465556cc1c
  track: ee63cf8ee84b
config/benchmarks/mul16-synthesis.yaml: # circuits' power left out glitches, so their evaluation has a new revision
  dataset: 606a80fbad69
  train: 21dc2d9a54ed
  evaluate: a84c810e48e0
  collect: 967cd33b34e5
  pareto: 77baf83e5add
  summarize: ae02c9809705
  report: 684b2dd9d46c
  index: 4af145eb9e7f
  track: bfd52eea0c72
config/benchmarks/offline-uniform.yaml:
  dataset: 5a43a5fbe45d
  train: 3223566b35b6
  evaluate: 48d7d6c786f0
  ope: 58d0dfbdeb45
  collect: 51309adde34c
  select: "196879720518"
  pareto: acbf75a15ad0
  summarize: ef9761d3bdf7
  report: bdf056a6c262
  index: ff5e17a55b21
  track: dc9f12d0989c
config/benchmarks/offline.yaml: # `pdis_trimmed` was wrong, so OPE has a new revision
  dataset: ba6c3f566c14
  train: 18660fe97f73
  evaluate: 004cdbaf1abd
  ope: b2fc696ab45b
  collect: b512dccd8d52
  select: df7c5682c28d
  pareto: d2e6d2a51dd0
  summarize: 651b89055a01
  report: 30f2a3fa0a31
  index: 91a633efcf4a
  track: 17c89ef2a911
config/benchmarks/routing-algorithms.yaml: # `straight_through` has a new revision, and the config has changed
  train: 95010f17a783
  dataset: 22ef7130443b
  evaluate: d3fffb8c0340
  collect: f3ab4fd39df8
  pareto: 885fb7168a45
  summarize: 5f89e2860ac0
  report: 12b56a5c5e63
  index: 4e3dd1556acc
  track: 9ce0d8bf10ae
config/benchmarks/routing-tsp50.yaml:
  train: 71695a07adc6
  dataset: d8937a172270
  evaluate: bb04188d102a
  collect: eb63a671ee1e
  pareto: b560d21df4c7
  summarize: f020cf111129
  report: f779a8eb769f
  index: ad58bfd4a0b1
  track: 0925570ea21b
config/config.yaml: # the config now has five domains, and other methods and seeds
  train: 3a93ad88db58
  evaluate: 49df3a7db00b
  collect: 817bee2d1bfb
  summarize: 64dd25dece0e
  report: 752b651a2dc5
  dataset: 783af02124c2
  ope: 51b2f1274594
  select: 12ca4b6836cf
  pareto: 626a05ade14f
  index: 300c72c7c2f2
  track: ec13aa89c885
config/published/circuit.yaml: # the config has changed; circuits' power left out glitches, so their evaluation has a new revision
  dataset: c7b6fc6e0327
  train: 7c77d74feb2c
  evaluate: 7feb3f1edad7
  collect: 4627fcab8602
  pareto: e9e85bb5eb69
  summarize: a8dd653fedfb
  report: dfdf922bc525
  index: 01ddfa999726
  track: ff28e4f0ef9c
config/published/monitoring.yaml: # the config has changed
  train: 36927e2023e8
  dataset: 2ebb867e9f13
  evaluate: 80917c75f3b7
  collect: 94ca1e45f495
  pareto: 1e9f9296edf5
  summarize: f6513062aa10
  report: 87ec1cc80a8a
  index: 684e32bc1d17
  track: f0397e66180f
config/published/offline.yaml: # the config has changed
  dataset: e99c1b642b0a
  train: b30bc25a302c
  evaluate: 4b5d8da90416
  ope: 0af4698784bd
  collect: cf47d54420e1
  select: 126aaf83e980
  pareto: 3fd8316ac69d
  summarize: 0c46cb7cc9d7
  report: 7577ef93baa2
  index: 9ef38e622b5e
  track: 4124c76b7809
config/published/routing.yaml: # the config has changed
  train: 3f89286ce088
  dataset: e09eb72dc2f0
  evaluate: 94b853caaeeb
  collect: 0d31ebe168cd
  pareto: bf7f50cee213
  summarize: ca377e477525
  report: 984cc4e2ec66
  index: 385e4674b8fc
  track: 89b69fff27f2
config/scaled/circuit.yaml: # a newer config; circuits' power left out glitches, so their evaluation has a new revision
  dataset: 937ddb72f3c0
  train: fe41420a7aac
  evaluate: ee679eef5962
  collect: 01fc13049df9
  pareto: 81addfb65fb2
  summarize: 0658163d8f5f
  report: 21be319777d7
  index: 11a04c068aab
  track: a7b19c384f1b
config/scaled/monitoring.yaml: # a newer config
  train: c51b2b2068fb
  dataset: 8669f83bf9b2
  evaluate: da9edc355423
  collect: 5ba47c44bd9b
  pareto: 02508feb4d6c
  summarize: 85e6bf92a51e
  report: d89b429d68c7
  index: a679c7a15206
  track: 84308363c5e6
config/scaled/offline.yaml: # a newer config
  dataset: dc03fd3d4b6a
  train: 2228ca6d8f44
  evaluate: 8217c684ee97
  ope: 7a0eb41735ba
  collect: 50f4a810416f
  select: 97daf4073ff7
  pareto: 9431c2253cc3
  summarize: aee614c81093
  report: da1058cfe45c
  index: 2380a75be72e
  track: 54bfaddaa233
config/scaled/routing.yaml: # a newer config
  train: dab8e32ed04f
  dataset: 2a5f283f8846
  evaluate: 2342245f82ad
  collect: bc60c298a0d8
  pareto: 5c7d09781fb3
  summarize: f824dcc2afd2
  report: a14a9cad2827
  index: 2aa1c32cf30c
  track: aaabf4fb93e8
config/shipped-routing.yaml:
  train: 7477a6eef341
  dataset: eb62b025ec22
  evaluate: e27bd6154fb2
  collect: "514183956703"
  pareto: 69b6717962e7
  summarize: f0201945fe61
  report: 2ccc4c043a2d
  index: 69ee5873271c
  track: 1e04d964a8b0
config/smoke.yaml: # the config now has `safe` and a control study. A test pins the rest to 3925ed1
  dataset: 07e9383a3d57
  train: ab50fd261795
  evaluate: adc26d909e22
  ope: 674929a80c37
  collect: dfbdfb8ae9f7
  select: 082875fb2ac8
  pareto: 7f9c4cb27719
  summarize: 5093e48e56b9
  report: 13eff015758e
  index: 4ef6afad5a07
  track: df7c2ccefa9c
examples/domain/config.yaml:
  train: 8482854a78c5
  evaluate: fc36fcceb1ca
  collect: a328c1d18ebd
  pareto: d3c839856093
  summarize: 5e4cb1c786f3
  report: 2bd3fb050aad
  index: a1e73b9a8a59
  track: 8946569f2ccc
examples/method/config.yaml:
  dataset: 7726a904c20d
  train: 8fcaa1865417
  evaluate: 753e77ec648e
  collect: d17d73929f0d
  pareto: 4f5ec114fee9
  summarize: "885945947520"
  report: 62d74116f537
  index: bb849c854a94
  track: b4b05b6577a7
examples/problem/config.yaml:
  train: 244ed4c42912
  dataset: f289599e8037
  evaluate: 0ee9bf82b5f9
  collect: 5887c66a46ae
  pareto: b0a81b518712
  summarize: 2733e5cc3e98
  report: 788394163f51
  index: 08248bde6f78
  track: 2b031cc7049d
examples/control/config.yaml: # a new example
  dataset: 8bd605647e5f
  train: 63d8f3520d0b
  evaluate: f919bffa43e2
  collect: 53d3fa7e91a6
  pareto: f4fc360364aa
  summarize: 0dee3d655bfd
  report: 3fe1dbbe10f9
  index: 9934bed3b8e5
  track: 846be96d9e93
