--!strict
-- Each frame, COUNT runs or dispatches that add one of the buffers b100 to b199 to one of b0 to b99.
-- The option tables are built at every call, as authors write them.

local mode, countText = ...
local count = assert(tonumber(countText))
local shader = asset.resolve("accumulate", "computeShader")
local variant = shader:program():variant()
local buffers: { ComputeBuffer } = {}
for index = 1, 200 do
	buffers[index] = assert(shader:buffer(`b{index - 1}`))
end

while true do
	task.wait()
	if mode == "run" then
		for i = 0, count - 1 do
			variant:run({ n = 64, inputs = { src = buffers[i % 100 + 101] }, outputs = { dst = buffers[i % 100 + 1] } })
		end
	else
		for i = 0, count - 1 do
			shader:dispatch({ buffers = { buffers[i % 100 + 101], buffers[i % 100 + 1] }, workgroups = { 1 } })
		end
	end
end
