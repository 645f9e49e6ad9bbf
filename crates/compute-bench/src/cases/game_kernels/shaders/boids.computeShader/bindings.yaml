bindings:
  - { name: boids, element: Boid }
params:
  - { name: dt }
