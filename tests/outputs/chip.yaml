---
mode: latency
key:
  instructions: ['FMULDrr D0 D0 D1']
  register_initial_values: ['D0=0x0', 'D1=0x0']
cpu_name: neoverse-n1
measurements: [{ key: latency, value: 4.02 }]
