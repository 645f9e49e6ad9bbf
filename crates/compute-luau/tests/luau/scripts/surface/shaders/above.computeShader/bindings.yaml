determinism: float_order
bindings:
  - { name: src, access: read }
  - { name: hits, capacity: room, append: true }
params:
  - { name: floor }
  - { name: room, type: int, default: 64 }
