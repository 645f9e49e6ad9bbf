bindings:
  - { name: pixels, access: read }
  - { name: bins, element: atomic<u32> }
params:
  - { name: width, type: uint }
  - { name: height, type: uint }
