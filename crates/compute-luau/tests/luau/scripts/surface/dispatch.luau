--!strict
local expect = (require("@builtin::modules.expect") :: Expect).equal
local raises = (require("@builtin::modules.expect") :: Expect).raises
local affine = asset.resolve("affine", "computeShader")
local count = asset.resolve("count", "computeShader")

assert(rawequal(asset.resolve(affine.guid, "computeShader"), affine), "one value for one shader")
expect(affine.identity, "affine")
expect(affine:getBindings(), {
	bindings = { { name = "data", kind = "buffer", access = "read_write", element = "f32", array = true } },
	params = { { name = "scale", type = "float", default = 0.1 }, { name = "shift", type = "int", default = 0 } },
})

-- Every spelling of the workgroup counts.
local counts = count:createBuffer("counts", { type = "u32", len = 2, readback = true })
local arguments = substrate.createBuffer({ name = "arguments", type = "u32", len = 6, usage = { "indirect" } })
arguments:write({ 1, 2, 1, 3, 1, 2 })
for workgroups, expected in
	{
		[5] = { 5, 511 },
		[{ 4 }] = { 4, 411 },
		[{ 2, 3 }] = { 6, 231 },
		[{ 2, 3, 4 }] = { 24, 234 },
		[{ indirect = arguments }] = { 2, 121 },
		[{ indirect = "arguments", offset = 3 }] = { 6, 312 },
	}
do
	counts:clear()
	expect(count:dispatch({ buffers = { counts }, workgroups = workgroups }), true)
	expect(counts:read():wait():result(), expected)
end

-- Params, and buffers by handle, by key and by name.
local a = affine:createBuffer("a", { size = 4, readback = true })
local b = count:createBuffer("b", { size = 4, readback = true })
a:write({ 1 })
b:write({ 1 })
expect({ compute.programState(affine), affine:status() }, { "absent", {} })
affine:setParam("scale", 2)
affine:dispatch({ buffers = { "a" }, workgroups = 1, params = { shift = 5 } })
expect({ compute.programState("affine") }, { "pending" })
affine:dispatch({ buffers = { b.key }, workgroups = 1, params = { scale = 10 } })
affine:setParam("shift", -1)
affine:dispatch({ buffers = { a }, workgroups = 1 })
expect({ a:read():wait():result(), b:read():wait():result() }, { { 13 }, { 10 } })
expect({ compute.programState(affine.guid) }, { "ready" })
expect(affine:status(), {
	{ shader = "affine", target = a.key, ok = true, dispatches = 2, failures = 0 },
	{ shader = "affine", target = b.key, ok = true, dispatches = 1, failures = 0 },
})

-- A failure is recorded, not raised.
expect(affine:dispatch({ buffers = { b }, workgroups = 1, params = { scal = 1 } }), true)
task.wait()
local failing = compute.failing()
expect({ #failing, failing[1].target, failing[1].ok, failing[1].failures }, { 1, b.key, false, 1 })
assert(string.find(failing[1].lastError, "It declares `scale`, `shift`", 1, true), failing[1].lastError)
affine:dispatch({ buffers = { b }, workgroups = 1 })
task.wait()
expect({ compute.failing(), affine:status()[2].lastError }, { {}, failing[1].lastError })

for name, place in { broken = "shader.wgsl:3:15", misspelt = "bindings.yaml:2:19" } do
	local shader = asset.resolve(name, "computeShader")
	shader:compile()
	expect({ compute.programState(shader) }, { "pending" })
	shader:dispatch({ buffers = { a }, workgroups = 1 })
	local read = a:read():wait()
	raises(function()
		read:result()
	end, place)
	expect(read:result(), { 13 })
	local state, reason = compute.programState(shader)
	assert(state == "failed" and string.find(reason, place, 1, true), reason)
	local answered, why = pcall(shader.usage, shader)
	assert(not answered and string.find(why, place, 1, true), why)
	assert(string.find(shader:status()[1].lastError, place, 1, true), "the dispatch gives the compile's reason")
end
expect({ compute.programState("no such shader") }, { "absent" })
