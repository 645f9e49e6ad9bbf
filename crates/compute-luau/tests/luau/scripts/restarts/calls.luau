--!strict
-- Prints the value that each kind of call has written, and the length of an output that a param sizes.
local fill = asset.resolve("fill")
local data = substrate.createBuffer({ name = "data", type = "f32", len = 8, readback = true })
local seen: { number } = {}
local function note()
	table.insert(seen, (data:read():wait():result() :: { number })[1])
	data:clear()
end

fill:launch({ data = data, value = 2 }, { over = 1 })
note()
fill:setParam("value", 3)
fill:dispatch({ buffers = { data }, workgroups = 1 })
note()
fill:dispatch({ buffers = { data }, workgroups = 1, entry = "add", params = { value = 4 } })
note()
fill:setParam("value", 5)
fill:program():variant():run({ n = 1, outputs = { data = data } })
note()
local job = jobs.register({ executor = { shader = fill, args = { data = data, value = 6 }, over = 1 } })
task.wait()
job:cancel()
note()
renderer.addPass({ shader = fill, args = { data = data, value = 7 }, over = 1, once = true })
task.wait()
note()

print(table.concat(seen, " "))
print(fill:launch({ times = 2 }, { over = 1 }).data.len)
