bindings:
  - { name: points, access: read, element: vec4f }
  - { name: stats, element: atomic<i32> }
