bindings:
  - { name: heights }
params:
  - { name: width, type: uint }
  - { name: height, type: uint }
