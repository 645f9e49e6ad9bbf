--!strict
-- Dispatches, reads the 256 bytes back as numbers, checks them and prints, TRIPS at a time.

local trips = assert(tonumber((...)))
local shader = asset.resolve("bump", "computeShader")
local data = shader:createBuffer("data", { type = "f32", len = 64, usage = { "readback" } })
local done = 0

while true do
	for _ = 1, trips do
		shader:dispatch({ buffers = { data }, workgroups = { 1 } })
		local values = data:read():wait():result() :: { number }
		done += 1
		assert(values[64] == done, "the readback is wrong")
	end
	print(done)
	task.wait()
end
