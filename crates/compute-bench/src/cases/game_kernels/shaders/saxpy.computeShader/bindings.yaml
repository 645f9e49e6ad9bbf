bindings:
  - { name: x, access: read }
  - { name: y }
params:
  - { name: a }
