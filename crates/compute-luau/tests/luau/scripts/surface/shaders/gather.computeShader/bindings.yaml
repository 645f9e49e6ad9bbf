bindings:
  - { name: volume, kind: texture3d }
  - { name: image, kind: texture2d }
  - { name: smp, kind: sampler }
  - { name: offsets, access: read }
  - { name: flat_out, kind: storage2d, format: rgba16f }
  - { name: deep_out, kind: storage3d, format: r32f }
params:
  - { name: gain, default: 1 }
