--!strict
-- A method that yields until its answer is there. It is Luau because only Luau can yield.

local nextFrame: () -> (), start: (...unknown) -> () -> ...unknown = ...

return function(...: unknown): ...unknown
	local poll = start(...)
	local answer = { poll() }
	while #answer == 0 do
		nextFrame()
		answer = { poll() }
	end
	return table.unpack(answer)
end
