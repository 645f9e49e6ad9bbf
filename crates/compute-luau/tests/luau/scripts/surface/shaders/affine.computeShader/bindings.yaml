bindings:
  - { name: data }
params:
  - { name: scale, type: float, default: 0.1 }
  - { name: shift, type: int, default: 0 }
