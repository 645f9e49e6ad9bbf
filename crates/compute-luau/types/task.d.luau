--!strict
-- The globals that the sandbox adds to Luau.

--- Runs functions and threads alongside one another, frame by frame.
---
--- A frame resumes the tasks that are due in the order they were added, then the deferred ones.
--- An error that a task does not catch ends the run.
---
--- Resuming a thread yourself, with `task.spawn` or `coroutine.resume`, drops whatever it was
--- waiting for, so it is not woken a second time. Scheduling a thread that has ended does nothing.
declare task: {
	--- Suspends the calling thread for at least `seconds` of real time, and returns the seconds that
	--- passed. With no time, zero, a negative time or NaN, it resumes on the next frame.
	--- `math.huge` waits for ever, and keeps the run alive.
	---
	--- It works in `pcall`, in coroutines and at the top of a module, but not in a metamethod.
	---
	--- ```luau
	--- local elapsed = task.wait(0.5)
	--- ```
	wait: (seconds: number?) -> number,

	--- Runs a function, or resumes a thread, at once with the given arguments. Returns its thread
	--- when it first yields or ends.
	---
	--- An error in it is not raised in the caller: the run ends when the caller next yields.
	spawn: <A...>(work: thread | (A...) -> ...any, A...) -> thread,

	--- Like `task.spawn`, but later in this frame, after the tasks that are due.
	---
	--- Deferred work may defer more. After 100 such rounds, the rest runs in the next frame.
	defer: <A...>(work: thread | (A...) -> ...any, A...) -> thread,

	--- Like `task.spawn`, but after `seconds`, which count as they do for `task.wait`.
	---
	--- ```luau
	--- local reminder = task.delay(5, print, "still going")
	--- task.cancel(reminder)
	--- ```
	delay: <A...>(seconds: number?, work: thread | (A...) -> ...any, A...) -> thread,

	--- Ends a suspended thread, so that nothing resumes it. Does nothing to one that has ended, and
	--- raises for one that is running.
	cancel: (thread: thread) -> (),
}

--- Like `print`, but to the host's log, with the calling file and line.
declare function warn(...: any): ()

--- Tells the host how far a long piece of work has come. The command draws a bar on stderr.
declare function progress(done: number, total: number, label: string?): ()

--- The value that `make` gave for this name, however often the script has been restarted since.
---
--- ```luau
--- local score = persist("score", function()
--- 	return { best = 0 }
--- end)
--- ```
declare function persist<T>(name: string, make: () -> T): T
