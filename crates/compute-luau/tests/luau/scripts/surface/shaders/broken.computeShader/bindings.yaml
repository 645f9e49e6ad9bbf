bindings:
  - { name: data }
