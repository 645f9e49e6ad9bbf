determinism: float_order
bindings:
  - { name: lanterns, access: read, element: vec4f }
  - { name: beads, access: read, element: vec4f }
  - { name: sprites, element: Sprite }
  - { name: arguments, element: DrawArguments, array: false }
params:
  - { name: aspect, default: 1.0 }
