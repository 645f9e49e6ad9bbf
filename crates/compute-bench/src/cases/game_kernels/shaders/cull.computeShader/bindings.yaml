determinism: float_order
bindings:
  - { name: frustum, kind: uniform, element: Frustum }
  - { name: spheres, access: read, element: vec4f }
  - { name: visible, element: u32, capacity: len(spheres), append: true }
params:
  - { name: scale }
