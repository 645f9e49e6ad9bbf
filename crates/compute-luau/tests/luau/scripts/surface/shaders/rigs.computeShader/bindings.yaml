bindings:
  - { name: rigs, element: Rig }
  - { name: tips, element: vec3<f32> }
