bindings:
  - { name: src, kind: texture3d }
  - { name: smooth_clamp, kind: sampler }
  - { name: dst, kind: storage3d, format: rgba16f }
params:
  - { name: dt }
