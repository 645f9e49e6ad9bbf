bindings:
  - { name: src, access: read, element: T }
  - { name: dst, element: T, count: "len(src)" }
specialize:
  - { name: T, options: [f32, i32, vec3<f32>] }
  - { name: FOLD, options: [add, min] }
  - { name: TIMES, options: [1, 2] }
  - { name: NEGATE, options: [false, true] }
  - { name: BODY, kind: source, default: "1" }
