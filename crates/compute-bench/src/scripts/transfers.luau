--!strict
-- Moves all of the buffer "source" in the way that CASE names, again and again. The host resumes it
-- once for each `task.wait`, and decides which of those steps are on the clock.

local case = ...
local shader = asset.resolve("bump", "computeShader")
local source, target = assert(shader:buffer("source")), assert(shader:buffer("target"))
local first = source:read()
task.wait()
local data = assert(first:resultBytes())
local expected = buffer.tostring(data)
task.wait()

while true do
	if case == "up" then
		target:writeBytes(data)
	else
		local read = source:read()
		task.wait()
		local bytes = assert(read:resultBytes(if case == "down" then data else nil))
		task.wait()
		assert(buffer.tostring(bytes) == expected, "the readback is wrong")
		buffer.fill(bytes, 0, 0)
	end
	task.wait()
end
