bindings:
  - { name: counts, element: u32 }
params:
  - { name: width, type: uint }
  - { name: height, type: uint }
  - { name: limit, type: uint }
