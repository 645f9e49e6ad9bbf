bindings:
  - { name: lanterns, access: read, element: vec4f }
  - { name: glow, kind: storage2d, format: rgba16f }
params:
  - { name: aspect, default: 1.0 }
