--!strict
-- The test's clock jumps to each deadline, so a timer out of place in the heap fires late.
math.randomseed(1)

local COUNT = 600
local threads: { thread } = {}
local fired = 0

for index = 1, COUNT do
	threads[index] = task.spawn(function()
		local seconds = math.random(1, 200)
		assert(task.wait(seconds) == seconds, "fired at the wrong time")
		assert(index % 3 ~= 0, "fired after being cancelled")
		fired += 1
	end)
end
for index = 3, COUNT, 3 do
	task.cancel(threads[index])
end

task.wait(201)
assert(fired == COUNT / 3 * 2, "every other timer fired")

print("done")
