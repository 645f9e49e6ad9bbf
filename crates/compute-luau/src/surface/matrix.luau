--!strict
-- `@builtin::modules.matrix`. A matrix is 16 numbers by column, so row `r` of column `c`, both from
-- 0, is at `4 * c + r + 1`. Points are lists inside, because a Luau vector has only 32-bit lanes.

type Matrix = { number }
type Triple = { number }

-- The defaults of `renderer.setCamera`.
local NEAR, FAR = 0.1, 1000
local UP: Triple = { 0, 1, 0 }
-- A determinant below this share of its terms is only their rounding error.
local SINGULAR = 1e-13
-- For each index from 0 to 3, the other three.
local OTHERS: { Triple } = { { 1, 2, 3 }, { 0, 2, 3 }, { 0, 1, 3 }, { 0, 1, 2 } }

local function isFinite(value: any): boolean
	return type(value) == "number" and math.abs(value) < math.huge
end

local function show(value: any): string
	if type(value) == "table" then
		return `a list of {#value}`
	end
	return if type(value) == "number" or value == nil then tostring(value) else `a {typeof(value)}`
end

-- Why a value is not a list of `count` finite numbers, if it is not.
local function listProblem(value: any, count: number): string?
	if type(value) ~= "table" or #value ~= count then
		return `not {show(value)}`
	end
	for index = 1, count do
		if not isFinite(value[index]) then
			return `but number {index} is {show(value[index])}`
		end
	end
	return nil
end

-- The module's functions call the next four directly, so level 3 is the script's line.

local function readMatrix(call: string, name: string, value: any): Matrix
	local problem = listProblem(value, 16)
	if problem then
		error(`matrix.{call}: {name} must be a list of 16 finite numbers, {problem}`, 3)
	end
	return value
end

local function readTriple(call: string, name: string, value: any): Triple
	local list: any = if type(value) == "vector" then { value.x, value.y, value.z } else value
	local problem = listProblem(list, 3)
	if problem then
		error(`matrix.{call}: {name} must be a vector or a list of 3 finite numbers, {problem}`, 3)
	end
	return list
end

local function readNumber(call: string, name: string, value: any): number
	if not isFinite(value) then
		error(`matrix.{call}: {name} must be a finite number, not {show(value)}`, 3)
	end
	return value
end

local function refuseSurplus(call: string, takes: string, surplus: any)
	if surplus ~= nil then
		error(`matrix.{call}: the call has an argument too many; it takes ({takes})`, 3)
	end
end

local function dot(a: Triple, b: Triple): number
	return a[1] * b[1] + a[2] * b[2] + a[3] * b[3]
end

local function cross(a: Triple, b: Triple): Triple
	return { a[2] * b[3] - a[3] * b[2], a[3] * b[1] - a[1] * b[3], a[1] * b[2] - a[2] * b[1] }
end

-- The direction of `v`, unless its length is at most `least`.
local function unit(v: Triple, least: number): Triple?
	local length = math.sqrt(dot(v, v))
	return if length > least then { v[1] / length, v[2] / length, v[3] / length } else nil
end

-- The direction to the right of a camera, unless it looks along `up`.
local function rightOf(forward: Triple, up: Triple): Triple?
	local direction = unit(up, 0)
	return if direction then unit(cross(forward, direction), 1e-6) else nil
end

local function diagonal(x: number, y: number, z: number): Matrix
	return { x, 0, 0, 0, 0, y, 0, 0, 0, 0, z, 0, 0, 0, 0, 1 }
end

local function product(a: Matrix, b: Matrix): Matrix
	local m: Matrix = table.create(16, 0)
	for column = 0, 12, 4 do
		for row = 1, 4 do
			for k = 0, 3 do
				m[column + row] += a[4 * k + row] * b[column + k + 1]
			end
		end
	end
	return m
end

-- The cofactor of one element, and the sum of the sizes of its terms.
local function cofactor(m: Matrix, row: number, column: number): (number, number)
	local rows, columns = OTHERS[row + 1], OTHERS[column + 1]
	local a, b, c = 4 * columns[1] + 1, 4 * columns[2] + 1, 4 * columns[3] + 1
	local sum, size = 0, 0
	for first = 1, 3 do
		local i, j, k = rows[first], rows[first % 3 + 1], rows[(first + 1) % 3 + 1]
		local plus, minus = m[a + i] * m[b + j] * m[c + k], m[a + i] * m[b + k] * m[c + j]
		sum += plus - minus
		size += math.abs(plus) + math.abs(minus)
	end
	return if (row + column) % 2 == 0 then sum else -sum, size
end

-- One lane of `m` times a point or a direction, whose fourth number is `w`.
local function lane(m: Matrix, row: number, v: Triple, w: number): number
	return m[row] * v[1] + m[row + 4] * v[2] + m[row + 8] * v[3] + m[row + 12] * w
end

local matrix = {}

function matrix.identity(surplus: any): Matrix
	refuseSurplus("identity", "", surplus)
	return diagonal(1, 1, 1)
end

function matrix.translation(offset: any, surplus: any): Matrix
	local by = readTriple("translation", "the offset", offset)
	refuseSurplus("translation", "offset", surplus)
	return { 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, by[1], by[2], by[3], 1 }
end

function matrix.rotation(axis: any, radians: any, surplus: any): Matrix
	refuseSurplus("rotation", "axis, radians", surplus)
	local about = unit(readTriple("rotation", "the axis", axis), 0)
	local angle = readNumber("rotation", "the angle", radians)
	if not about then
		error("matrix.rotation: the axis must not be zero", 2)
	end
	local x, y, z = about[1], about[2], about[3]
	local sin, cos = math.sin(angle), math.cos(angle)
	local rest = 1 - cos
	-- stylua: ignore
	return {
		x * x * rest + cos, x * y * rest + z * sin, x * z * rest - y * sin, 0,
		x * y * rest - z * sin, y * y * rest + cos, y * z * rest + x * sin, 0,
		x * z * rest + y * sin, y * z * rest - x * sin, z * z * rest + cos, 0,
		0, 0, 0, 1,
	}
end

function matrix.scale(factors: any, surplus: any): Matrix
	refuseSurplus("scale", "factors", surplus)
	if type(factors) == "number" then
		local factor = readNumber("scale", "the factor", factors)
		return diagonal(factor, factor, factor)
	end
	local by = readTriple("scale", "the factors", factors)
	return diagonal(by[1], by[2], by[3])
end

function matrix.lookAt(eye: any, target: any, up: any, surplus: any): Matrix
	refuseSurplus("lookAt", "eye, target, up?", surplus)
	local from, to = readTriple("lookAt", "`eye`", eye), readTriple("lookAt", "`target`", target)
	local upward = if up == nil then UP else readTriple("lookAt", "`up`", up)
	local forward = unit({ to[1] - from[1], to[2] - from[2], to[3] - from[3] }, 0)
	if not forward then
		error("matrix.lookAt: `target` must differ from `eye`", 2)
	end
	-- The scene's camera has the same stand-ins. Nothing lies along both of them.
	local right = (rightOf(forward, upward) or rightOf(forward, { 0, 0, -1 }) or rightOf(forward, UP)) :: Triple
	local above = cross(right, forward)
	-- stylua: ignore
	return {
		right[1], above[1], -forward[1], 0,
		right[2], above[2], -forward[2], 0,
		right[3], above[3], -forward[3], 0,
		-dot(right, from), -dot(above, from), dot(forward, from), 1,
	}
end

function matrix.perspective(fov: any, aspect: any, near: any, far: any, surplus: any): Matrix
	refuseSurplus("perspective", "fov, aspect, near?, far?", surplus)
	local degrees, ratio = readNumber("perspective", "`fov`", fov), readNumber("perspective", "`aspect`", aspect)
	local front = if near == nil then NEAR else readNumber("perspective", "`near`", near)
	local back = if far == nil then FAR else readNumber("perspective", "`far`", far)
	if degrees <= 0 or degrees >= 180 then
		error(`matrix.perspective: \`fov\` must be between 0 and 180 degrees, not {degrees}`, 2)
	elseif ratio <= 0 then
		error(`matrix.perspective: \`aspect\` is the width over the height, and must be above 0, not {ratio}`, 2)
	elseif front <= 0 or back <= front then
		error(`matrix.perspective: \`near\` must be above 0 and \`far\` beyond it, not {front} and {back}`, 2)
	end
	local height, depth = 1 / math.tan(math.rad(degrees) / 2), back / (front - back)
	return { height / ratio, 0, 0, 0, 0, height, 0, 0, 0, 0, depth, -1, 0, 0, depth * front, 0 }
end

function matrix.orthographic(width: any, height: any, near: any, far: any, surplus: any): Matrix
	refuseSurplus("orthographic", "width, height, near?, far?", surplus)
	local x, y = readNumber("orthographic", "`width`", width), readNumber("orthographic", "`height`", height)
	local front = if near == nil then NEAR else readNumber("orthographic", "`near`", near)
	local back = if far == nil then FAR else readNumber("orthographic", "`far`", far)
	if x <= 0 or y <= 0 then
		error(`matrix.orthographic: \`width\` and \`height\` must be above 0, not {x} and {y}`, 2)
	elseif back <= front then
		error(`matrix.orthographic: \`far\` must be beyond \`near\`, not {back} against {front}`, 2)
	end
	local depth = 1 / (front - back)
	return { 2 / x, 0, 0, 0, 0, 2 / y, 0, 0, 0, 0, depth, 0, 0, 0, depth * front, 1 }
end

function matrix.multiply(...: any): Matrix
	local m = readMatrix("multiply", "argument 1", (...))
	for index = 2, math.max(2, select("#", ...)) do
		m = product(m, readMatrix("multiply", `argument {index}`, (select(index, ...))))
	end
	return m
end

function matrix.inverse(given: any, surplus: any): Matrix
	refuseSurplus("inverse", "m", surplus)
	local m = readMatrix("inverse", "the matrix", given)
	local determinant, terms = 0, 0
	for row = 0, 3 do
		local value, size = cofactor(m, row, 0)
		determinant += m[row + 1] * value
		terms += math.abs(m[row + 1]) * size
	end
	if not isFinite(terms) or math.abs(determinant) <= SINGULAR * terms then
		error("matrix.inverse: the matrix is singular, so it has no inverse", 2)
	end
	local inverse: Matrix = table.create(16, 0)
	for index = 0, 15 do
		inverse[index + 1] = cofactor(m, index // 4, index % 4) / determinant
	end
	return inverse
end

function matrix.transpose(given: any, surplus: any): Matrix
	refuseSurplus("transpose", "m", surplus)
	local m = readMatrix("transpose", "the matrix", given)
	local transposed: Matrix = table.create(16, 0)
	for index = 0, 15 do
		transposed[index + 1] = m[4 * (index % 4) + index // 4 + 1]
	end
	return transposed
end

function matrix.transform(given: any, point: any, surplus: any): vector
	refuseSurplus("transform", "m, point", surplus)
	local m, p = readMatrix("transform", "the matrix", given), readTriple("transform", "the point", point)
	local w = lane(m, 4, p, 1)
	if w == 0 then
		error("matrix.transform: the point has no image, because its w becomes 0, as in the plane of a camera's eye", 2)
	end
	return vector.create(lane(m, 1, p, 1) / w, lane(m, 2, p, 1) / w, lane(m, 3, p, 1) / w)
end

function matrix.transformDirection(given: any, direction: any, surplus: any): vector
	refuseSurplus("transformDirection", "m, direction", surplus)
	local m = readMatrix("transformDirection", "the matrix", given)
	local v = readTriple("transformDirection", "the direction", direction)
	return vector.create(lane(m, 1, v, 0), lane(m, 2, v, 0), lane(m, 3, v, 0))
end

return matrix
