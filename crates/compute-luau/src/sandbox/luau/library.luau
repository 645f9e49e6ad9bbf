--!strict
-- The functions that the sandbox adds or replaces. Those that catch errors hand the script a plain
-- `file:line: message` string for a host's error; those that resume or close a thread tell the
-- scheduler, so that no stale wake-up follows.

type Host = {
	trace: (problem: any, thread: thread?) -> any,
	reveal: (problem: any, thread: thread?) -> any,
	print: (string) -> (),
	warn: (string) -> (),
	progress: (share: number, label: string) -> (),
}

type Scheduler = { unschedule: (thread) -> (), close: (thread) -> (boolean, any) }

local host: Host, scheduler: Scheduler = ...

local reveal, unschedule = host.reveal, scheduler.unschedule
local create, resume, status = coroutine.create, coroutine.resume, coroutine.status
local protect: (any, (any) -> any, ...any) -> (boolean, ...any) = xpcall :: any

local function expect(name: string, position: number, expected: string, value: any)
	if type(value) ~= expected then
		error(`invalid argument #{position} to '{name}' ({expected} expected, got {typeof(value)})`, 3)
	end
end

local function joined(...: any): string
	local parts = table.pack(...)
	for index = 1, parts.n do
		parts[index] = tostring(parts[index])
	end
	return table.concat(parts, "\t")
end

local function revealed(thread: thread, ok: boolean, ...: any): (boolean, ...any)
	if ok then
		return true, ...
	end
	return false, reveal((...), thread)
end

local function raised(thread: thread, ok: boolean, ...: any): ...any
	if not ok then
		error(host.trace((...), thread), 0)
	end
	return ...
end

local globals, coroutines = {}, {}

function globals.print(...: any)
	host.print(joined(...))
end

function globals.warn(...: any)
	host.warn(joined(...))
end

function globals.progress(done: number, total: number, label: string?)
	expect("progress", 1, "number", done)
	expect("progress", 2, "number", total)
	expect("progress", 3, "string", label or "")
	host.progress(if done < total then math.clamp(done / total, 0, 1) else 1, label or "")
end

-- Boxed, because a value may be nil.
local persisted: { [string]: { value: any } } = {}
-- Their names, the oldest first.
local persistedNames: { string } = {}

function globals.persist(name: string, make: () -> any): any
	expect("persist", 1, "string", name)
	expect("persist", 2, "function", make)
	if not persisted[name] then
		local made = { value = (make()) }
		-- `make` may have waited, while another task made the value.
		if not persisted[name] then
			table.insert(persistedNames, name)
			persisted[name] = made
		end
	end
	return persisted[name].value
end

function globals.pcall(body: any, ...: any): (boolean, ...any)
	return protect(body, reveal, ...)
end

function globals.xpcall(body: any, handler: (any) -> any, ...: any): (boolean, ...any)
	expect("xpcall", 2, "function", handler)
	return protect(body, function(problem: any): any
		return handler(reveal(problem))
	end, ...)
end

function coroutines.resume(thread: thread, ...: any): (boolean, ...any)
	expect("resume", 1, "thread", thread)
	if status(thread) == "suspended" then
		unschedule(thread)
	end
	return revealed(thread, resume(thread, ...))
end

function coroutines.wrap(body: (...any) -> ...any): (...any) -> ...any
	expect("wrap", 1, "function", body)
	local thread = create(body)
	return function(...: any): ...any
		unschedule(thread)
		return raised(thread, resume(thread, ...))
	end
end

function coroutines.close(thread: thread): (boolean, ...any)
	expect("close", 1, "thread", thread)
	local state = status(thread)
	if state == "running" or state == "normal" then
		error(`cannot close {state} coroutine`, 2)
	end
	return revealed(thread, scheduler.close(thread))
end

return { globals = globals, coroutine = coroutines, persisted = persisted, persistedNames = persistedNames }
