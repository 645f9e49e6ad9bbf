--!strict
-- `texture:save(path)`. It is Luau because only Luau can yield.

local nextFrame: () -> (), start: (texture: unknown, path: unknown) -> () -> boolean = ...

return function(texture: unknown, path: unknown): boolean
	local isWritten = start(texture, path)
	while not isWritten() do
		nextFrame()
	end
	return true
end
