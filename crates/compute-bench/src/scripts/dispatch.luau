--!strict
-- Each frame, COUNT dispatches over the buffers b0 to b99. The option tables are built at every
-- call, as authors write them. With "wait", the script then waits for the GPU, and prints.

local mode, countText, ending = ...
local count = assert(tonumber(countText))
local shader = asset.resolve(if mode == "params" then "bump_by" else "bump", "computeShader")
local buffers: { ComputeBuffer } = {}
for index = 1, 100 do
	buffers[index] = assert(shader:buffer(`b{index - 1}`))
end

while true do
	task.wait()
	if mode == "params" then
		-- Neighbouring dispatches differ, and each buffer's amounts average to 1.
		for i = 0, count - 1 do
			local amount = (i + i // 100) % 2 * 2
			shader:dispatch({ buffers = { buffers[i % 100 + 1] }, workgroups = { 1 }, params = { amount = amount } })
		end
	else
		for i = 0, count - 1 do
			shader:dispatch({ buffers = { buffers[i % 100 + 1] }, workgroups = { 1 } })
		end
	end
	if ending == "wait" then
		buffers[(count - 1) % 100 + 1]:read():wait():result()
		print("done")
	end
end
