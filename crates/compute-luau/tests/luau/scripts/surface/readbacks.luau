--!strict
local expect = (require("@builtin::modules.expect") :: Expect).equal
local double = asset.resolve("@builtin::shaders.compute_double", "computeShader")
local data = double:createBuffer("data", { type = "f32", len = 2, usage = { "readback" } })
data:write({ 1, -1.5 })
double:dispatch({ buffers = { data }, workgroups = { 1 } })

local read = data:read()
expect({ read:ready(), read:state() }, { false, "pending" })
expect({ read:result(), read:resultU32(), read:resultBytes() }, {})
assert(read:wait() == read, "wait gives the readback")
expect({ read:ready(), read:state() }, { true, "ready" })
expect(read:result(), { 2, -3 })
expect({ read:ready(), read:state() }, { false, "drained" })
expect({ read:wait():result(), read:resultU32(), read:resultBytes() }, {})

local reads = { data:read(), data:read(), data:read() }
data:destroy()
expect({ compute.readbackState(reads[3]), compute.getReadbackResult(reads[3]) }, { "pending" })
while not compute.isReadbackReady(reads[3]) do
	task.wait(0)
end
expect(compute.getReadbackResult(reads[1]), { 2, -3 })
expect(compute.getReadbackResultU32(reads[2]), { 0x40000000, 0xc0400000 })
expect(buffer.readf32(compute.getReadbackResultBytes(reads[3]), 4), -3)

-- A read on each of ten frames, all drained at the end.
local count = asset.resolve("count", "computeShader")
local counts = count:createBuffer("counts", { type = "u32", len = 2, readback = true })
local pending = {}
for frame = 1, 10 do
	count:dispatch({ buffers = { counts }, workgroups = 1 })
	pending[frame] = counts:read(0, 1)
	task.wait()
end
for frame, each in pending do
	expect(each:wait():result(), { frame })
end
