--!strict
-- `readback:wait()`. It is Luau because only Luau can yield.

local nextFrame: () -> (), hasArrived: (readback: unknown) -> boolean = ...

return function<T>(readback: T): T
	while not hasArrived(readback) do
		nextFrame()
	end
	return readback
end
