bindings:
  - { name: data, access: read_write, element: f32 }
