//! Ordered compute dispatch, buffers and readback on a host's wgpu device.
