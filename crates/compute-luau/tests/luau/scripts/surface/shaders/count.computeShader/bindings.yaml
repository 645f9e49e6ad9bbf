bindings:
  - { name: counts, element: atomic<u32> }
