# paretolab run examples/domain/config.yaml
# After `pip install ./examples/domain`, any config can say `domain: beam`.
studies:
  - name: beam-example
    domain: "beam:Beam"
    length_m: 1.0
    methods: [even, climb]
