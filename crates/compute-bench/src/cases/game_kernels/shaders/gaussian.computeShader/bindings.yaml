bindings:
  - { name: src, kind: texture2d }
  - { name: dst, kind: storage2d, format: rgba16f }
params:
  - { name: radius, type: int }
  - { name: sigma }
  - { name: direction, type: vec2i, default: [1, 0] }
