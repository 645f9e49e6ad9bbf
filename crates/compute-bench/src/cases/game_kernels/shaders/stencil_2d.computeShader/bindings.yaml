bindings:
  - { name: src, access: read }
  - { name: dst }
params:
  - { name: width, type: uint }
  - { name: height, type: uint }
