--!strict
local received: { string } = {}
local listener = coroutine.create(function(first: string)
	table.insert(received, first)
	while true do
		table.insert(received, (coroutine.yield()))
	end
end)

assert(task.spawn(listener, "a") == listener, "spawn returns the thread")
assert(task.delay(1, listener, "d") == listener, "delay returns the thread")
assert(task.defer(listener, "b") == listener, "defer returns the thread")
task.defer(listener, "c")
task.wait(2)
assert(table.concat(received) == "abcd", "each scheduled resumption is delivered")

task.defer(coroutine.running(), "self")
assert(coroutine.yield() == "self", "a thread can schedule itself")

task.cancel(listener)
assert(coroutine.status(listener) == "dead", "cancel ends the thread")
task.cancel(listener)
task.spawn(listener, "x")
task.defer(listener, "y")
task.delay(1, listener, "z")
task.wait(2)
assert(#received == 4, "an ended thread is left alone")

print("done")
