--!strict
local expect = (require("@builtin::modules.expect") :: Expect).equal
local affine = asset.resolve("affine", "computeShader")

local function make(element: string, len: number)
	return affine:createBuffer(element, { type = element, len = len, usage = { "readback" } })
end
local function contents(data)
	return data:read():wait():result()
end

local points = make("vec3", 4)
expect({ points.key, points.type, points.len, points.bytes }, { `{affine.guid}::vec3#1`, "vec3", 4, 48 })
points:write({ vector.create(1, 2, 3), 4, 5, 6, { 7, 8, 9 }, { x = 10, y = 11, z = 12 } })
expect(contents(points), { 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12 })
points:write(vector.one, 2)
expect(points:read(2, 1):wait():result(), { 1, 1, 1 })
expect(points:read(3):wait():result(), { 10, 11, 12 })

local padded = affine:createBuffer("padded", { type = "vec3", len = 2, stride = 16, readback = true })
padded:write({ 1, 2, 3, 4, 5, 6 })
expect({ padded.bytes, contents(padded) }, { 32, { 1, 2, 3, 4, 5, 6 } })

local signed, unsigned, pairs2, quats = make("i32", 2), make("u32", 2), make("vec2", 1), make("quat", 1)
signed:write({ -2147483648, 2147483647 })
unsigned:write({ 4294967295, 16777217 })
pairs2:write({ vector.create(5, 6, 0) })
quats:write({ { vector.create(1, 2, 3), 4 } })
expect(contents(signed), { -2147483648, 2147483647 })
expect(contents(unsigned), { 4294967295, 16777217 })
expect({ contents(pairs2), contents(quats), make("mat4", 2).bytes }, { { 5, 6 }, { 1, 2, 3, 4 }, 128 })

local raw = affine:createBuffer("raw", { size = 32, readback = true })
expect({ raw.type, raw.len, contents(raw) }, { "f32", 8, table.create(8, 0) })
raw:writeU32({ 0x3f800000 }, 7)
expect(contents(raw)[8], 1)
raw:writeBytes(string.rep("-", 32))
raw:writeBytes(buffer.fromstring("abcdefghijklmnopqrstuvwxy"), 3)
expect(buffer.tostring(raw:read():wait():resultBytes()), "---abcdefghijklmnopqrstuvwxy----")

local source, copy = make("f32", 4), make("f32", 4)
source:write({ [4] = 4, [3] = 3, [2] = 2, [1] = 1 })
copy:copyFrom(source)
copy:copyFrom(source, { from = 2, to = 1, len = 1 })
source:clear()
expect({ contents(source), contents(copy) }, { { 0, 0, 0, 0 }, { 1, 3, 3, 4 } })

expect({ source.key, copy.key }, { `{affine.guid}::f32#1`, `{affine.guid}::f32#2` })
assert(
	rawequal(affine:buffer("f32"), copy) and affine:buffer("f32") ~= source and affine:buffer("never") == nil,
	"buffer"
)
copy:destroy()
copy:destroy()
expect({ copy:alive(), source:alive(), affine:buffer("f32") }, { false, true })

local empty = make("vec4", 0)
empty:write({})
expect({ empty.len, empty.bytes, contents(empty), source:read(1, 0):wait():result() }, { 0, 0, {}, {} })

local drawn = substrate.createBuffer({ name = "drawn", type = "vec4", len = 3, kind = "gpu", usage = { "vertex" } })
expect({ drawn.key, drawn.bytes, typeof(drawn) }, { "drawn", 48, "ComputeBuffer" })
