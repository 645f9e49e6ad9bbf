bindings:
  - { name: before, kind: texture2d }
  - { name: after, kind: storage2d, format: rg32f }
  - { name: picture, kind: storage2d, format: rgba8 }
params:
  # Where the pointer is held, from 0 to 1 across the dish. Below 0, it is not held.
  - { name: pointer_x, default: -1 }
  - { name: pointer_y, default: -1 }
