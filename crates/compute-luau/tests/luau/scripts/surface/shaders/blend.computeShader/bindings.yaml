bindings:
  - { name: base, access: read }
  - { name: extra, access: read }
  - { name: dst, count: n }
specialize:
  - { name: EXTRA, options: [false, true] }
