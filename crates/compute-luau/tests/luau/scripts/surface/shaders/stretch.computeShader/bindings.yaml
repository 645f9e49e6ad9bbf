bindings:
  - { name: cols, kind: columns }
