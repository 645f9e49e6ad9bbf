--!strict
local expect = (require("@builtin::modules.expect") :: Expect).equal

local function contents(name: string)
	local read = compute.readBuffer(name)
	while not compute.isReadbackReady(read) do
		task.wait(0)
	end
	return compute.getReadbackResult(read)
end

compute.createBuffer("values", { size = 4 })
compute.createBuffer("values", { size = 16, readback = true })
compute.writeBuffer("values", { 1, 2 })
compute.writeBufferU32("values", { 0x40400000 }, 2)
compute.writeBufferBytes("values", string.pack("<f", 4), 12)
expect(contents("values"), { 1, 2, 3, 4 })
expect(compute.observe().totals, { count = 1, bytes = 16 })
assert(not pcall(compute.createBuffer, "values", { size = 2 ^ 50 }), "too large")

-- An asset, by name.
compute.compileByName("affine")
expect({ compute.programState("affine") }, { "pending" })
compute.compile(asset.inspect("affine").guid)
compute.setParam("affine", "scale", 2)
compute.dispatch("affine", { buffers = { "values" }, workgroups = 1 })
compute.dispatchEx(
	"affine",
	{ resources = { { kind = "buffer", name = "values" } }, workgroups = 1, params = { shift = 1 } }
)
expect(contents("values"), { 5, 9, 13, 17 })

-- Complete WGSL, whose resources bind in the order of their binding numbers.
local source = [[
	@group(0) @binding(7) var<storage, read_write> values: array<f32>;
	@group(0) @binding(2) var<uniform> amount: f32;
	@compute @workgroup_size(4) fn add(@builtin(local_invocation_index) i: u32) { values[i] += amount; }
	@compute @workgroup_size(4) fn subtract(@builtin(local_invocation_index) i: u32) { values[i] -= amount * 2.0; }
]]
compute.createBuffer("amount", { size = 4 })
compute.writeBuffer("amount", { 100 })
compute.registerShader("change", source, "add")
compute.dispatch("change", { buffers = { "amount", "values" }, workgroups = 1 })
expect(contents("values"), { 105, 109, 113, 117 })
compute.registerShaderEx("change", source, "subtract")
compute.dispatch("change", { buffers = { "amount", "values" }, workgroups = 1 })
expect(contents("values"), { -95, -91, -87, -83 })

compute.registerShader("wrong", "fn")
task.wait()
expect({ (compute.programState("wrong")), (compute.programState("change")) }, { "failed", "ready" })
compute.destroyShader("change")
compute.destroyShaderEx("affine")
expect({ compute.programState("change"), (compute.programState("affine")) }, { "absent", "absent" })

-- A .shader file.
compute.dispatch("negate", { buffers = { "values" }, workgroups = 1 })
expect(contents("values"), { 95, 91, 87, 83 })

expect({ compute.destroyBuffer("values"), compute.destroyBuffer("values") }, { true, false })
expect(asset.dependencies(), {})
