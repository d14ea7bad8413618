---
mode:            latency
key:
  instructions:
    - 'ADDXri X26 X26 i_0x1 i_0x0'
  config:          ''
  register_initial_values:
    - 'X26=0x3FF13FF13FF13FF1'
cpu_name:        cortex-a55
llvm_triple:     aarch64-unknown-linux-gnu
min_instructions: 7168
measurements:
  - { key: latency, value: 0.99986, per_snippet_value: 0.99986, validation_counters: {} }
error:           ''
info:            Repeating a single instruction that is serial through X26
assembled_snippet: F96BBFA93AFE87D23AFEA7F23AFEC7F23AFEE7F21F2003D51F2003D5DF3F03D55A0700915A0700915A0700915A070091F96BC1A8C0035FD6
...
---
mode:            latency
key:
  instructions:
    - 'LDRXui X2 X2 i_0x0'
  config:          ''
  register_initial_values:
    - 'X2=0x7F0000380000'
cpu_name:        cortex-a55
llvm_triple:     aarch64-unknown-linux-gnu
min_instructions: 7168
measurements:
  - { key: latency, value: 1.99986, per_snippet_value: 1.99986, validation_counters: {} }
error:           ''
info:            Repeating a single instruction that is serial through X2
assembled_snippet: 020080D20201A0F24200008B420000F91F2003D51F2003D51F2003D5DF3F03D5420040F9420040F9420040F9420040F9C0035FD6
...
---
mode:            uops
key:
  instructions:
    - 'MVE_VADDi32 Q1 Q6 Q2'
    - 'MVE_VADDi32 Q4 Q6 Q2'
    - 'MVE_VADDi32 Q0 Q6 Q2'
    - 'MVE_VADDi32 Q5 Q6 Q2'
    - 'MVE_VADDi32 Q3 Q6 Q2'
    - 'MVE_VADDi32 Q7 Q6 Q2'
  config:          ''
  register_initial_values:
    - 'S8=0x3FF13FF1'
    - 'S9=0x3FF13FF1'
    - 'S10=0x3FF13FF1'
    - 'S11=0x3FF13FF1'
    - 'S24=0x3FF13FF1'
    - 'S25=0x3FF13FF1'
    - 'S26=0x3FF13FF1'
    - 'S27=0x3FF13FF1'
cpu_name:        cortex-m55
llvm_triple:     thumbv8.1m.main-none-unknown-eabi
min_instructions: 10000
measurements:
  - { key: Float, value: 0, per_snippet_value: 0, validation_counters: {} }
  - { key: Integer, value: 2.0004, per_snippet_value: 12, validation_counters: {} }
  - { key: LoadStore, value: 0, per_snippet_value: 0, validation_counters: {} }
  - { key: NumMicroOps, value: 1.0002, per_snippet_value: 6, validation_counters: {} }
error:           ''
info:            Repeating 6 independent instructions
assembled_snippet: F0B52DED108B43F6F171C3F6F1710DEE901A43F6F171C3F6F1710DEE101A43F6F171C3F6F1710CEE901A43F6F171C3F6F1710CEE101A43F6F171C3F6F17105EE901A43F6F171C3F6F17105EE101A43F6F171C3F6F17104EE901A43F6F171C3F6F17104EE101A00BF00BF00BFBFF36F8F2CEF44282CEF44882CEF44082CEF44A82CEF44682CEF44E82CEF44282CEF44882CEF44082CEF44A82CEF44682CEF44E82CEF44282CEF44882CEF44082CEF44A82CEF44682CEF44E82CEF44282CEF44882CEF44082CEF44A82CEF44682CEF44E8BDEC108BF0BD
...
---
mode:            inverse_throughput
key:
  instructions:
    - 'A2_add R24 R21 R26'
    - 'A2_add R14 R21 R26'
    - 'A2_add R25 R21 R26'
    - 'A2_add R6 R21 R26'
    - 'A2_add R5 R21 R26'
    - 'A2_add R3 R21 R26'
    - 'A2_add R28 R21 R26'
    - 'A2_add R1 R21 R26'
    - 'A2_add R11 R21 R26'
    - 'A2_add R13 R21 R26'
    - 'A2_add R15 R21 R26'
    - 'A2_add R8 R21 R26'
  config:          ''
  register_initial_values:
    - 'R21=0x3FF13FF1'
    - 'R26=0x3FF13FF1'
cpu_name:        'hexagonv73'
llvm_triple:     hexagon-unknown-linux-musl
min_instructions: 7164
measurements:
  - { key: inverse_throughput, value: 0.25, per_snippet_value: 3, validation_counters: {} }
error:           ''
info:            Repeating 12 independent instructions
assembled_snippet: 06C09DA0FDF4DEA7FBF8DEA7FAFADEA7FF44FF033AC60078FF44FF0335C6007800C0007F00C0007F00C0007F02C0C057185A15F30E5A15F3195A15F306DA15F3055A15F3035A15F31C5A15F301DA15F30B5A15F30D5A15F30F5A15F308DA15F3185A15F30E5A15F3195A15F306DA15F3055A15F3035A15F31C5A15F301DA15F30B5A15F30D5A15F30F5A15F308DA15F3185A15F30E5A15F3195A15F306DA15F3055A15F3035A15F31C5A15F301DA15F30B5A15F30D5A15F30F5A15F308DA15F3185A15F30E5A15F3195A15F306DA15F3055A15F3035A15F31C5A15F301DA15F30B5A15F30D5A15F30F5A15F308DA15F3B4FFDE9778FFDE975AFFDE971EC01E96
...
---
mode: latency
key:
  instructions: ['FMULDrr D0 D0 D1', 'ADDXri X1 X1 i_0x1 i_0x0']
  register_initial_values: ['D0=0x0', 'D1=0x0', 'X1=0x2A']
cpu_name: cortex-a55
measurements: [{ key: latency, value: 4.02 }]
