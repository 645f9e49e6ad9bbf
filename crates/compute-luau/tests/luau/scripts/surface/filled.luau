--!strict
-- A readable buffer that holds `values`: `f32` numbers, unless a type and a length are given.
return function(values: {}, element: string?, len: number?): ComputeBuffer
	local made =
		substrate.createBuffer({ name = "filled", type = element or "f32", len = len or #values, readback = true })
	made:write(values)
	return made
end
