bindings:
  - { name: src, access: read }
  - { name: dst, count: len(src) }
params:
  - { name: by, default: 1 }
