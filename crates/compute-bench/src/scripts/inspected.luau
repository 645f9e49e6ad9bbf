--!strict
-- Holds COUNT buffers and a picture, and dispatches over a hundred of the buffers on each frame.

local countText = ...
local shader = asset.resolve("@builtin::shaders.compute_double", "computeShader")
local buffers: { ComputeBuffer } = {}
for index = 1, assert(tonumber(countText)) do
	buffers[index] = shader:createBuffer(`b{index}`, { size = 256, readback = true })
end
local picture = shader:createStorageTexture2D("picture", { width = 1920, height = 1080, format = "rgba16f" })
shader:dispatch({ buffers = { buffers[1] }, workgroups = { 1 } })
buffers[1]:read():wait()
print(`ready {buffers[1].key} {picture.key}`)

while true do
	task.wait()
	for index = 1, 100 do
		shader:dispatch({ buffers = { buffers[index] }, workgroups = { 1 } })
	end
end
