--!strict
-- `require`. A module's body runs on the thread that first asks for it, so it may yield; other
-- threads that ask meanwhile are parked until it returns.

type Require = (request: string) -> any
type Chunk = (...any) -> ...any

type Host = {
	resolve: (from: string, request: string) -> string,
	load: (path: string, require: Require) -> Chunk,
	builtin: (request: string) -> any,
	trace: (problem: any) -> any,
}

type Scheduler = {
	ticket: () -> any,
	park: (thread, ticket: any) -> (),
	unpark: (ticket: any) -> (),
	onClose: ((thread) -> ())?,
}

-- A module whose body has begun and not ended.
type Load = {
	path: string,
	thread: thread,
	-- The load, on the same thread, whose body asked for this one.
	outer: Load?,
	waiters: { any },
	problem: any,
}

local host: Host, scheduler: Scheduler = ...

local protect: (Chunk, (any) -> any, ...any) -> (boolean, any) = xpcall :: any

-- Boxed, because a module may return nil.
local results: { [string]: { value: any } } = {}
local loads: { [string]: Load } = {}
local innermost: { [thread]: Load? } = {}
local blockedOn: { [thread]: Load } = {}

local function finish(load: Load)
	if loads[load.path] == load then
		loads[load.path] = nil
	end
	innermost[load.thread] = load.outer
	for _, ticket in load.waiters do
		scheduler.unpark(ticket)
	end
end

-- A cancelled thread leaves its modules unloaded, for the next thread that wants them.
function scheduler.onClose(thread: thread)
	blockedOn[thread] = nil
	while innermost[thread] do
		finish(innermost[thread] :: Load)
	end
end

-- The chain of modules by which `wanted` is itself waiting for `thread`, if it is.
local function cycleThrough(wanted: Load, thread: thread): string?
	local chain: { string } = {}
	local load: Load? = wanted
	while load and loads[load.path] == load do
		local first = #chain + 1
		local inner = innermost[load.thread]
		while inner and inner ~= load.outer do
			table.insert(chain, first, inner.path)
			inner = inner.outer
		end
		if load.thread == thread then
			table.insert(chain, wanted.path)
			return table.concat(chain, " -> ")
		end
		load = blockedOn[load.thread]
	end
	return nil
end

local function await(load: Load)
	local thread = coroutine.running()
	local cycle = cycleThrough(load, thread)
	if cycle then
		error(`modules require each other in a cycle: {cycle}`, 3)
	elseif not coroutine.isyieldable() then
		error(`cannot wait here for {load.path}, which another task is still loading`, 3)
	end
	local ticket = scheduler.ticket()
	table.insert(load.waiters, ticket)
	blockedOn[thread] = load
	scheduler.park(thread, ticket)
	blockedOn[thread] = nil
	if load.problem then
		error(load.problem, 0)
	end
end

local function run(path: string, chunk: Chunk, ...: any)
	local thread = coroutine.running()
	if not thread then
		error("modules can only be required from a task", 3)
	end
	local result = { value = nil :: any }
	local load: Load = { path = path, thread = thread, outer = innermost[thread], waiters = {}, problem = false }
	innermost[thread] = load
	loads[path] = load
	local ok, value = protect(chunk, host.trace, ...)
	finish(load)
	if not ok then
		load.problem = value
		error(value, 0)
	end
	result.value = value
	results[path] = result
end

-- Each file gets its own `require`, so a path is relative to the file that names it, whoever calls.
local function requireFrom(file: string): Require
	local resolved: { [string]: string } = {}
	local function require(request: string): any
		if type(request) ~= "string" then
			error(`require takes a path as a string, got {typeof(request)}`, 2)
		elseif string.sub(request, 1, 8) == "@builtin" then
			return host.builtin(request)
		end
		local path = resolved[request] or host.resolve(file, request)
		resolved[request] = path
		while not results[path] do
			if loads[path] then
				await(loads[path])
			else
				run(path, host.load(path, requireFrom(path)))
			end
		end
		return results[path].value
	end
	return require
end

local function reset()
	results, loads, innermost, blockedOn = {}, {}, {}, {}
end

return { run = run, requireFrom = requireFrom, reset = reset }
