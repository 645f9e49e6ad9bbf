--!strict
local function show(value: any): string
	if type(value) ~= "table" then
		return if type(value) == "vector" then `<{value}>` else tostring(value)
	end
	local parts = {}
	for key, item in value do
		table.insert(parts, `{key}={show(item)}`)
	end
	table.sort(parts)
	return `\{{table.concat(parts, " ")}}`
end

-- Raises at the caller's line unless the two are equal all the way down.
return function(actual: any, expected: any)
	if show(actual) ~= show(expected) or type(actual) ~= type(expected) then
		error(`expected {show(expected)}, got {show(actual)}`, 2)
	end
end
