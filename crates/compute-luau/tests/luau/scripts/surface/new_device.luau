--!strict
local expect = require("@builtin::modules.expect") :: Expect
local host: any = require("@builtin::modules.host")

local double = asset.resolve("@builtin::shaders.compute_double", "computeShader")
local function make(): ComputeBuffer
	local made = double:createBuffer("data", { type = "f32", len = 1, readback = true })
	made:write({ 1 })
	return made
end
local data = make()
renderer.setCamera({ position = { 0, 0, 5 }, target = { 0, 0, 0 }, fov = 60, width = 4, height = 4 })
jobs.register({ executor = { kind = "compute", shader = double, buffers = { "data" }, workgroups = 1 } })
data:read():wait()

host.loseTheDevice()
expect.raises(function()
	data:read():wait()
end, "the device was lost")
expect.equal({ compute.programState(double) }, { "failed", "the device was lost" })

while data:alive() do
	task.wait()
end
data = make()
for _ = 1, 3 do
	task.wait()
end
expect.equal(data:read():wait():result(), { 8 })
assert(compute.diagnose("@scene.camera").exists, "the camera stays")
error("ran to the end", 0)
