--!strict
-- Keeps compiles, readbacks, reports and saves in flight, while it destroys, releases and edits.

local SOURCE = "@compute @workgroup_size(1) fn main() { data[0] += STEP; }"

local function source(step: number): string
	return (string.gsub(SOURCE, "STEP", `{step}.0`))
end

vfs.write("add.computeShader/bindings.yaml", "bindings: [{ name: data }]")
vfs.write("add.computeShader/shader.wgsl", source(1))
local add = asset.resolve("add", "computeShader")

local beat = add:createBuffer("beat", { size = 4 })
jobs.register({ executor = { kind = "compute", shader = add, buffers = { beat }, workgroups = 1 } })
renderer.addPass({ shader = add, bind = { data = beat }, workgroups = 1 })

for step = 1, 2 do
	local data = add:createBuffer("data", { size = 4, readback = true })
	local picture = add:createStorageTexture2D("picture", { width = 8, height = 8, format = "rgba8" })
	add:setSource(source(step))
	add:dispatch({ buffers = { data }, workgroups = 1 })
	add:release()
	add:dispatch({ buffers = { data }, workgroups = 1 })
	local read, isSaved = data:read(), false
	task.spawn(compute.memoryReport)
	task.spawn(function()
		isSaved = picture:save(`{step}.png`)
	end)
	data:destroy()
	picture:destroy()
	assert((read:wait():result() :: { number })[1] == 2 * step, "a dispatch was lost")
	while not isSaved do
		task.wait()
	end
end
