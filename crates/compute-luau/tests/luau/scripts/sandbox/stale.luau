--!strict
-- Each thread is woken early, and then yields where nothing should resume it.
local wakers: { (thread) -> ...any } = { task.spawn, coroutine.resume }
local sleepers: { () -> ...any } = {
	function()
		task.wait()
	end,
	function()
		task.wait(1)
	end,
	function()
		task.delay(1, coroutine.running())
		coroutine.yield()
	end,
	function()
		task.defer(coroutine.running())
		coroutine.yield()
	end,
}

local woken = 0
local function sleepOnce(sleep: () -> ...any)
	sleep()
	woken += 1
	coroutine.yield()
	error("resumed by a stale wake-up")
end

for _, sleep in sleepers do
	for _, wake in wakers do
		wake(task.spawn(sleepOnce, sleep))
	end
	local wrapped = coroutine.wrap(sleepOnce)
	wrapped(sleep)
	wrapped(sleep)

	task.cancel(task.spawn(sleepOnce, sleep))
	coroutine.close(task.spawn(sleepOnce, sleep))
end
task.wait(2)
assert(woken == 12, "each thread that was not cancelled woke once")

local second = 0
task.defer(task.spawn(function()
	task.wait(1)
	second = task.wait(5)
end))
task.wait(6)
assert(second == 5, "an abandoned wait does not cut the next one short")

local victim: thread
task.delay(0, function()
	task.cancel(victim)
end)
victim = task.delay(0, error, "cancelled earlier in the frame in which it was due")
task.wait()

print("done")
