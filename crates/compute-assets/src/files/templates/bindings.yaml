# A dispatch passes one buffer for each binding, in this order.
bindings:
  - { name: data, access: read_write, element: f32 }

# The shader reads these as `params.<name>`.
params:
  - { name: scale, type: float, default: 2.0 }
