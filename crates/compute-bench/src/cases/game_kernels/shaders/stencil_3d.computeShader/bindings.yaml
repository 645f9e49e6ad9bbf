bindings:
  - { name: src, access: read }
  - { name: dst }
params:
  - { name: size, type: int }
  - { name: rate }
