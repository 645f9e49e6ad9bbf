# What selene knows beyond its own Luau library. It needs only the names:
# the type check holds the fields and arguments to crates/compute-luau/types.
base: luau
globals:
  asset:
    any: true
  compute:
    any: true
  input:
    any: true
  jobs:
    any: true
  persist:
    any: true
  profiler:
    any: true
  progress:
    any: true
  renderer:
    any: true
  substrate:
    any: true
  task:
    any: true
  vfs:
    any: true
  view:
    any: true
  warn:
    args:
      - type: "..."
        required: false
  # Newer than selene.
  buffer.readbits:
    any: true
  buffer.writebits:
    any: true
  math.isfinite:
    any: true
  math.isinf:
    any: true
  math.isnan:
    any: true
  vector.lerp:
    any: true
