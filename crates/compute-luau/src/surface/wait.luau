--!strict
-- `readback:wait()`. It is Luau because only Luau can yield.

local nextFrame: () -> (), hasArrived: (readback: unknown, ...unknown) -> boolean = ...

return function<T>(readback: T, ...: unknown): T
	while not hasArrived(readback, ...) do
		nextFrame()
	end
	return readback
end
