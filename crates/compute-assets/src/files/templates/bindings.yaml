# A launch gives each binding by its name.
bindings:
  - { name: data, access: read_write, element: f32 }

# A launch may give these too. The shader reads them as `params.<name>`.
params:
  - { name: scale, type: float, default: 2.0 }
