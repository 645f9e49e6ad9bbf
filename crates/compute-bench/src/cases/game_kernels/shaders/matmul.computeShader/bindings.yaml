bindings:
  - { name: a, access: read }
  - { name: b, access: read }
  - { name: c }
params:
  - { name: size, type: uint }
