--!strict
-- `@builtin::modules.expect`. It is Luau so that a function under `raises` can yield.

local DEFAULT_TOLERANCE = 1e-5
local LONGEST_SHOWN = 200

type Agree = (actual: number, expected: number) -> boolean
type Table = { [any]: any }

local function show(value: any): string
	if type(value) == "string" then
		local rest = if #value > LONGEST_SHOWN then "..." else ""
		return string.format("%q", string.sub(value, 1, LONGEST_SHOWN)) .. rest
	elseif type(value) == "table" or type(value) == "buffer" then
		return `a {type(value)}`
	end
	return if type(value) == "vector" then `<{value}>` else tostring(value)
end

-- Numbers in order, and then the rest by name, so that the first difference is always the same one.
local function isBefore(a: any, b: any): boolean
	if type(a) == "number" and type(b) == "number" then
		return a < b
	end
	return type(a) == "number" or (type(b) ~= "number" and tostring(a) < tostring(b))
end

local function bytesDiffer(actual: buffer, expected: buffer): (string?, string?)
	for offset = 0, math.min(buffer.len(actual), buffer.len(expected)) - 1 do
		local got, wanted = buffer.readu8(actual, offset), buffer.readu8(expected, offset)
		if got ~= wanted then
			return `expected {wanted}, got {got}`, `[byte {offset}]`
		end
	end
	if buffer.len(actual) ~= buffer.len(expected) then
		return `expected {buffer.len(expected)} bytes, got {buffer.len(actual)}`, ""
	end
	return nil, nil
end

-- The first difference, and the path to it. `seen` holds the pairs of tables that have been entered.
local function differ(actual: any, expected: any, agree: Agree, seen: { [Table]: Table }): (string?, string?)
	local kind = if type(actual) == type(expected) then type(actual) else "mixed"
	if actual == expected or (kind == "number" and agree(actual, expected)) then
		return nil, nil
	elseif kind == "vector" and agree(actual.x, expected.x) and agree(actual.y, expected.y) then
		if agree(actual.z, expected.z) then
			return nil, nil
		end
	elseif kind == "buffer" then
		return bytesDiffer(actual, expected)
	elseif kind == "table" then
		local entered = seen[actual] or {}
		if entered[expected] then
			return nil, nil
		end
		seen[actual], entered[expected] = entered, true

		local first: any, problem: string?, path: string? = nil, nil, nil
		for _, side in { expected, actual } :: { Table } do
			for key in pairs(side) do
				if first == nil or isBefore(key, first) then
					local found, below = differ(actual[key], expected[key], agree, seen)
					if found then
						first, problem, path = key, found, below
					end
				end
			end
		end
		if problem == nil then
			return nil, nil
		end
		-- They differ, so meeting them again by an earlier key must find that too.
		entered[expected] = nil
		if path == "" and #actual ~= #expected then
			problem = `{problem} (expected {#expected} elements, got {#actual})`
		end
		return problem, `[{show(first)}]{path}`
	end
	return `expected {show(expected)}, got {show(actual)}`, ""
end

local function check(name: string, actual: any, expected: any, tolerance: number)
	local function agree(got: number, wanted: number): boolean
		if got == wanted or (got ~= got and wanted ~= wanted) then
			return true
		end
		return math.abs(wanted) < math.huge and math.abs(got - wanted) <= tolerance * math.max(1, math.abs(wanted))
	end
	local problem, path = differ(actual, expected, agree, {})
	if problem then
		error(`expect.{name}: {if path == "" then "" else `at {path}: `}{problem}`, 3)
	end
end

local function refuseOptions(name: string, surplus: any)
	if type(surplus) == "table" then
		error(`expect.{name}: the call has an argument too many, and takes no options there`, 3)
	end
end

local expect = {}

function expect.equal(actual: any, expected: any, surplus: any)
	refuseOptions("equal", surplus)
	check("equal", actual, expected, 0)
end

function expect.near(actual: any, expected: any, tolerance: any, surplus: any)
	refuseOptions("near", surplus)
	if tolerance ~= nil and not (type(tolerance) == "number" and tolerance >= 0) then
		error(`expect.near: the tolerance must be a number from 0 up, not {show(tolerance)}`, 2)
	end
	check("near", actual, expected, tolerance or DEFAULT_TOLERANCE)
end

function expect.raises(call: any, part: any, surplus: any): string
	refuseOptions("raises", surplus)
	if type(call) ~= "function" or (part ~= nil and type(part) ~= "string") then
		error("expect.raises: give a function, and optionally some text that its error holds", 2)
	end
	local ok, raised = pcall(call :: () -> any)
	if ok then
		error("expect.raises: the function returned without an error", 2)
	end
	local message = tostring(raised)
	if part and not string.find(message, part, 1, true) then
		error(`expect.raises: expected an error with {show(part)}, got: {message}`, 2)
	end
	return message
end

return expect
