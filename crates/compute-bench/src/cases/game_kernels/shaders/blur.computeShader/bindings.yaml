bindings:
  - { name: src, kind: texture2d }
  - { name: dst, kind: storage2d, format: rgba16f }
