bindings:
  - { name: bodies, access: read, element: vec4f }
  - { name: accelerations, element: vec4f }
params:
  - { name: count, type: uint }
  - { name: gravity }
