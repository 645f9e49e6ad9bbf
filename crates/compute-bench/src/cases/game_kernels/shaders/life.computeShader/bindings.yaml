bindings:
  - { name: cells, access: read, element: u32 }
  - { name: next, element: u32 }
params:
  - { name: width, type: int }
  - { name: height, type: int }
