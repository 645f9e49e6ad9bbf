bindings:
  - { name: particles, element: Particle }
params:
  - { name: dt }
