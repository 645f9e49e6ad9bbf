--!strict
-- The `task` library and the queues behind it. They live in the script's heap, so the memory limit
-- bounds them, and a frame crosses from Rust into Luau once however many tasks it resumes.

-- One pending resumption of a thread.
type Wakeup = {
	-- Nil once it has happened or been dropped; the queues skip it then.
	thread: thread?,
	order: number,
	due: number?,
	position: number?,
	-- Only for `defer` and `delay`: what to resume with, and where the call was.
	arguments: { n: number, [number]: any }?,
	file: string?,
	line: number?,
}

type Host = {
	-- Whole nanoseconds, so that deadlines compare exactly.
	now: () -> number,
	caller: () -> (string?, number?),
	fail: (thread: thread, problem: any, file: string?, line: number?) -> (),
}

type Timers = { add: (Wakeup) -> (), remove: (Wakeup) -> (), clear: () -> (), earliest: () -> Wakeup? }

local host: Host, timers: Timers = ...

-- Deferred work may defer more, this many times over; what is left then runs in the next frame.
local DEFER_ROUNDS = 100
-- About 31 years: for ever, and still a time that every platform can represent.
local LONGEST_SECONDS = 1e9

local now, earliest = host.now, timers.earliest
local close, create, resume, yield = coroutine.close, coroutine.create, coroutine.resume, coroutine.yield
local isyieldable, running, status = coroutine.isyieldable, coroutine.running, coroutine.status

local nextFrame: { Wakeup } = {}
local spare: { Wakeup } = {}
local deferred: { Wakeup } = {}
-- What each thread is parked on, and what `defer` and `delay` have lined up for it.
local parked: { [thread]: Wakeup } = {}
local scheduled: { [thread]: { [Wakeup]: boolean } } = {}
-- The thread of each script that was started.
local scripts: { thread } = {}
local added = 0
local failed = false

local scheduler = { parked = parked, scheduled = scheduled, scripts = scripts, onClose = nil :: ((thread) -> ())? }

local function drop(wakeup: Wakeup)
	local thread = wakeup.thread
	if not thread then
		return
	end
	wakeup.thread = nil
	if wakeup.position then
		timers.remove(wakeup)
	end
	if wakeup.arguments then
		wakeup.arguments = nil
		local wakeups = scheduled[thread]
		wakeups[wakeup] = nil
		if next(wakeups) == nil then
			scheduled[thread] = nil
		end
	end
end

-- Drops what `defer` and `delay` lined up for a thread that someone else is about to resume.
local function unschedule(thread: thread)
	local wakeups = scheduled[thread]
	if wakeups then
		scheduled[thread] = nil
		for wakeup in wakeups do
			wakeup.arguments = nil
			drop(wakeup)
		end
	end
end

local function enqueue(wakeup: Wakeup, seconds: number?, from: number)
	-- NaN fails the comparison, and so waits one frame like any other time that is not ahead.
	if seconds and seconds > 0 then
		wakeup.due = from + math.round(math.min(seconds, LONGEST_SECONDS) * 1e9)
		timers.add(wakeup)
	else
		table.insert(nextFrame, wakeup)
	end
end

local function run(thread: thread, file: string?, line: number?, ...: any)
	if failed then
		return
	end
	local ok, problem = resume(thread, ...)
	if not ok then
		failed = true
		host.fail(thread, problem, file, line)
	end
end

local function runAll(wakeups: { Wakeup })
	for _, wakeup in wakeups do
		local thread, arguments = wakeup.thread, wakeup.arguments
		if thread and arguments then
			drop(wakeup)
			if status(thread) == "suspended" then
				run(thread, wakeup.file, wakeup.line, table.unpack(arguments, 1, arguments.n))
			end
		elseif thread and parked[thread] == wakeup then
			run(thread)
		end
	end
end

local function runDeferred()
	for _ = 1, DEFER_ROUNDS do
		if #deferred == 0 then
			return
		end
		local round = deferred
		deferred = {}
		runAll(round)
	end
end

local function addedEarlier(a: Wakeup, b: Wakeup): boolean
	return a.order < b.order
end

-- Merges the timers that are due into `waiting`, which is already in the order added.
local function addDueTimers(waiting: { Wakeup }, time: number)
	local timer = earliest()
	if not timer or timer.due :: number > time then
		return
	end
	local due: { Wakeup } = {}
	while timer and timer.due :: number <= time do
		timers.remove(timer)
		table.insert(due, timer)
		timer = earliest()
	end
	table.sort(due, addedEarlier)
	local left, right = #waiting, #due
	table.move(due, 1, right, left + 1, waiting)
	while left > 0 and right > 0 do
		if waiting[left].order > due[right].order then
			waiting[left + right] = waiting[left]
			left -= 1
		else
			waiting[left + right] = due[right]
			right -= 1
		end
	end
	table.move(due, 1, right, 1, waiting)
end

local function isLive(wakeup: Wakeup): boolean
	local thread = wakeup.thread
	return thread ~= nil and status(thread) ~= "dead"
end

local function anyLive(wakeups: { Wakeup }): boolean
	for _, wakeup in wakeups do
		if isLive(wakeup) then
			return true
		end
	end
	return false
end

-- Suspends the running thread. Whoever resumes it, its wake-up is void afterwards.
local function park(thread: thread, wakeup: Wakeup)
	parked[thread] = wakeup
	yield()
	parked[thread] = nil
	drop(wakeup)
end

local function checkSeconds(name: string, seconds: any)
	if seconds ~= nil and type(seconds) ~= "number" then
		error(`task.{name} takes a number of seconds, got {typeof(seconds)}`, 3)
	end
end

local function threadFor(name: string, work: any): thread
	if type(work) == "function" then
		return create(work)
	elseif type(work) ~= "thread" then
		error(`task.{name} takes a function or a thread, got {typeof(work)}`, 3)
	end
	return work
end

local function schedule(thread: thread, ...: any): Wakeup
	local file, line = host.caller()
	added += 1
	local wakeup: Wakeup = {
		thread = thread,
		order = added,
		due = nil,
		position = nil,
		arguments = table.pack(...),
		file = file,
		line = line,
	}
	local wakeups = scheduled[thread] or {}
	wakeups[wakeup] = true
	scheduled[thread] = wakeups
	return wakeup
end

-- A wake-up for the running thread that no queue holds until `unpark` is given it.
function scheduler.ticket(): Wakeup
	added += 1
	return { thread = running(), order = added }
end

function scheduler.unpark(wakeup: Wakeup)
	table.insert(deferred, wakeup)
end

scheduler.park = park
scheduler.unschedule = unschedule

-- `coroutine.close`, for a thread that is suspended or dead.
function scheduler.close(thread: thread): (boolean, any)
	local wakeup = parked[thread]
	if wakeup then
		parked[thread] = nil
		drop(wakeup)
	end
	unschedule(thread)
	if scheduler.onClose then
		scheduler.onClose(thread)
	end
	return close(thread)
end

function scheduler.start(main: (...any) -> (), ...: any)
	local thread = create(main)
	table.insert(scripts, thread)
	run(thread, nil, nil, ...)
	runDeferred()
end

function scheduler.step()
	local due = nextFrame
	nextFrame, spare = spare, due
	if earliest() then
		addDueTimers(due, now())
	end
	runAll(due)
	table.clear(due)
	runDeferred()
end

-- Forgets every task, wherever an error or an interrupt has left the queues.
function scheduler.reset()
	nextFrame, spare, deferred = {}, {}, {}
	table.clear(parked)
	table.clear(scheduled)
	table.clear(scripts)
	timers.clear()
	failed = false
end

-- The time of the next wake-up: negative for the next frame, nil for never.
function scheduler.wake(): number?
	if anyLive(nextFrame) or anyLive(deferred) then
		return -1
	end
	local timer = earliest()
	while timer and not isLive(timer) do
		drop(timer)
		timer = earliest()
	end
	return if timer then timer.due else nil
end

local task = {}
scheduler.task = task

function task.wait(seconds: number?): number
	checkSeconds("wait", seconds)
	if not isyieldable() then
		error("cannot wait here: a metamethod, or a callback such as table.sort's, is not able to yield", 2)
	end
	local thread, from = running(), now()
	added += 1
	local wakeup: Wakeup = { thread = thread, order = added }
	enqueue(wakeup, seconds, from)
	park(thread, wakeup)
	return (now() - from) / 1e9
end

function task.spawn(work: any, ...: any): thread
	local thread = threadFor("spawn", work)
	local state = status(thread)
	if state == "suspended" then
		unschedule(thread)
		run(thread, nil, nil, ...)
	elseif state ~= "dead" then
		error("task.spawn cannot resume a thread that is running; task.defer resumes it after it yields", 2)
	end
	return thread
end

function task.defer(work: any, ...: any): thread
	local thread = threadFor("defer", work)
	table.insert(deferred, schedule(thread, ...))
	return thread
end

function task.delay(seconds: number?, work: any, ...: any): thread
	checkSeconds("delay", seconds)
	local thread = threadFor("delay", work)
	enqueue(schedule(thread, ...), seconds, now())
	return thread
end

function task.cancel(thread: thread)
	if type(thread) ~= "thread" then
		error(`task.cancel takes a thread, got {typeof(thread)}`, 2)
	end
	local state = status(thread)
	if state == "running" or state == "normal" then
		error("task.cancel cannot cancel a thread that is running; return from it instead", 2)
	end
	scheduler.close(thread)
end

return scheduler
