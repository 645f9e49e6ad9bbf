--!strict
local ok, elapsed = pcall(task.wait, 1)
assert(ok and elapsed == 1, "in pcall")

ok, elapsed = xpcall(task.wait, warn, 2)
assert(ok and elapsed == 2, "in xpcall")

local log: { string } = {}
local function waitAndLog(name: string, seconds: number)
	table.insert(log, `{name} {task.wait(seconds)}`)
end

coroutine.wrap(waitAndLog)("wrap", 2)
coroutine.resume(coroutine.create(waitAndLog), "create", 1)
assert(#log == 0, "a coroutine that waits hands control back to its resumer")

task.wait(3)
assert(table.concat(log, ", ") == "create 1, wrap 2", "the scheduler resumes each coroutine")

print("done")
