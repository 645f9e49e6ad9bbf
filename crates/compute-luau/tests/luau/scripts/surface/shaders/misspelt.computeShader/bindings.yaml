bindings:
  - { name: data, acess: read }
