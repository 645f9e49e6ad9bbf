--!strict
-- Which ids a launch runs.
local expect = require("@builtin::modules.expect") :: Expect
local Kit = require("./kit")

local entry, floats, read = Kit.entry, Kit.floats, Kit.read

local function raises(shader: ComputeShader, args: any, options: any, part: string)
	expect.raises(function()
		shader:launch(args, options)
	end, part)
end

local TALLY = "atomicAdd(&tally[0], 1u); atomicMax(&tally[1], id.x + 1u); atomicMax(&tally[2], id.y + 1u);"
	.. "atomicMax(&tally[3], id.z + 1u); atomicAdd(&tally[4], id.x + 3u * id.y + 7u * id.z);"

local counter = Kit.files(
	"counter",
	[[
bindings:
  - { name: tally, element: atomic<u32> }
  - { name: a, access: read }
  - { name: b, access: read }
  - { name: image, kind: texture2d }
]],
	entry("box", "4, 2, 3", TALLY)
		.. entry("single", "1", TALLY)
		.. entry("both", "64", `if a[i] + b[i] >= 0.0 \{ {TALLY} }`)
		.. entry("mixed", "64", `if a[i] + textureLoad(image, id.xy, 0).x >= 0.0 \{ {TALLY} }`)
		.. entry("unguarded", "4, 2", `workgroupBarrier(); {TALLY}`)
		.. entry("guarded", "4, 2", `workgroupBarrier(); if all(id < zero_extent()) \{ {TALLY} }`)
		.. entry("total", "2, 2", "atomicStore(&tally[0], zero_n());")
)

local function tallied(name: string, args: any, options: any): { any }
	args.tally = Kit.buffer("u32", 5)
	options.entry = name
	counter:launch(args, options)
	return read(args.tally)
end

--- The tally of every id of this extent, once each.
local function exactly(x: number, y: number, z: number): { number }
	local n = x * y * z
	return if n == 0 then { 0, 0, 0, 0, 0 } else { n, x, y, z, n * (x - 1 + 3 * (y - 1) + 7 * (z - 1)) / 2 % 2 ^ 32 }
end

local keep = Kit.files(
	"keep",
	[[
determinism: float_order
bindings:
  - { name: src, access: read }
  - { name: kept, capacity: n, append: true }
  - { name: twice, count: len(src) }
]],
	entry("positive", "64", "if src[i] > 0.0 { kept_append(src[i]); }")
		.. entry("double", "64", "twice[i] = 2.0 * src[i];")
)

local function positive(values: { number }): ComputeBuffer
	return keep:launch({ src = floats(values) }, { entry = "positive" }).kept
end

Kit.case("each id runs once, at sizes that fit no workgroup", function()
	for _, size in { { 1, 1, 1 }, { 5, 3, 4 }, { 4, 2, 3 }, { 13, 1, 7 }, { 0, 3, 3 }, { 3, 3, 0 } } do
		expect.equal(tallied("box", {}, { over = size }), exactly(size[1], size[2], size[3]))
	end
	expect.equal(tallied("box", {}, { over = 9 }), exactly(9, 1, 1))
	expect.equal(tallied("box", {}, { over = { x = 2, y = 5 } }), exactly(2, 5, 1))
	expect.equal(tallied("box", {}, { over = vector.create(2, 3, 4) }), exactly(2, 3, 4))
	expect.equal(tallied("total", {}, { over = { 3, 5, 7 } })[1], 105)
end)

Kit.case("an extent may pass 65,535 workgroups along any axis", function()
	for _, size in { { 65535, 1, 1 }, { 65537, 1, 1 }, { 2, 65539, 1 }, { 1, 3, 65536 } } do
		expect.equal(tallied("single", {}, { over = size }), exactly(size[1], size[2], size[3]))
	end
	expect.equal(tallied("box", {}, { over = { 3, 131073, 2 } }), exactly(3, 131073, 2))
end)

Kit.case("workgroups are whole, direct or indirect", function()
	local counts = substrate.createBuffer({ name = "counts", type = "u32", len = 3, usage = { "indirect" } })
	counts:write({ 1, 2, 1 })
	expect.equal(tallied("box", {}, { workgroups = { 2 } }), exactly(8, 2, 3))
	expect.equal(tallied("guarded", {}, { workgroups = { indirect = counts } }), exactly(4, 4, 1))
	local src = floats(table.create(128, 1))
	expect.equal(keep:launch({ src = src }, { entry = "positive", workgroups = 2 }).kept.len, 128)
	raises(keep, { src = src }, { entry = "positive", workgroups = { indirect = counts } }, "give a buffer for it")
end)

Kit.case("a resource gives its extent, length or live count", function()
	local volume = counter:createTexture3D("volume", { width = 2, height = 3, depth = 5, format = "r8" })
	expect.equal(tallied("box", {}, { over = volume }), exactly(2, 3, 5))
	expect.equal(tallied("box", {}, { over = Kit.buffer("vec3", 7) }), exactly(7, 1, 1))
	expect.equal(tallied("box", {}, { over = Kit.triangle() }), exactly(3, 1, 1))
	local kept = positive({ 1, -1, 2, -2, -3, 3, 4, 5, -4 })
	expect.equal(tallied("box", {}, { over = kept }), exactly(5, 1, 1))
	expect.equal(tallied("box", {}, { over = kept:whole() }), exactly(9, 1, 1))
	expect.equal(tallied("box", {}, { over = positive({ -1 }) }), exactly(0, 1, 1))
	expect.equal({ #read(kept), #kept:read(0):wait():result(), #kept:read(1, 7):wait():result() }, { 5, 9, 7 })
	expect.equal(buffer.len(kept:read():wait():resultBytes()), 20)
	expect.equal(buffer.len(kept:read():wait():resultBytes(buffer.create(20))), 20)
end)

Kit.case("a large read stops at the live count too", function()
	local values = table.create(300000, -1)
	values[7], values[299999] = 3, 3
	expect.equal(read(positive(values)), { 3, 3 })
	expect.equal(read(positive(table.create(300000, 0))), {})
end)

Kit.case("arguments that agree need no `over`", function()
	local three, kept = floats({ 1, 2, 3 }), positive({ 1, -1, 2, -2 })
	local twice = keep:launch({ src = kept }, { entry = "double" }).twice
	expect.equal(tallied("both", { a = three, b = three }, {}), exactly(3, 1, 1))
	expect.equal(tallied("both", { a = kept, b = twice }, {}), exactly(2, 1, 1))
	expect.equal(tallied("both", { a = Kit.buffer("vec2", 2), b = floats({ 1, 2, 3, 4 }) }, {}), exactly(4, 1, 1))
	-- An output's own count is of what it held before.
	local reused = positive({ 1, 1, 1, -1 })
	expect.equal(#read(keep:launch({ src = kept, twice = reused }, { entry = "double" }).twice), 2)
	expect.equal(read(keep:launch({ src = Kit.buffer("f32", 0) }, { entry = "double" }).twice), {})
end)

Kit.case("sizes that disagree are listed", function()
	local tally, three, kept = Kit.buffer("u32", 5), floats({ 1, 2, 3 }), positive({ 1, -1, 2 })
	local image = counter:createStorageTexture2D("image", { width = 3, height = 2, format = "r32f" })
	local function disagree(args: any, name: string, part: string)
		args.tally = tally
		raises(counter, args, { entry = name }, part)
	end
	disagree({ a = three, b = floats({ 1 }) }, "both", "the sizes disagree: `a` has 3, `b` has 1")
	disagree({ a = three, image = image }, "mixed", "`a` has 3, `image` has 3 x 2")
	disagree({ a = three, b = kept }, "both", "`a` has 3, `b` has a live count of its own, of up to 3")
	disagree({ a = kept, b = positive({ 1, 1, 1 }) }, "both", "the sizes disagree")
	disagree({}, "box", "give `over`")
	for _, over in { -1, 1.5, 2 ^ 32, 0 / 0, {}, { 1, 2, 3, 4 }, true, counter:createSampler("s") } :: { any } do
		raises(counter, { tally = tally }, { entry = "box", over = over }, "`over`")
	end
	expect.equal(read(tally), { 0, 0, 0, 0, 0 })
end)

Kit.case("a body with a barrier gets whole workgroups, and must guard", function()
	expect.equal(tallied("guarded", {}, { over = { 5, 3 } }), exactly(5, 3, 1))
	expect.equal(tallied("unguarded", {}, { over = { 8, 6 } }), exactly(8, 6, 1))
	expect.equal(tallied("unguarded", {}, { over = 0 }), exactly(0, 1, 1))
	local args = { tally = Kit.buffer("u32", 5) }
	raises(
		counter,
		args,
		{ entry = "unguarded", over = { 8, 5 } },
		"workgroups of 4 x 2 run, and they pass the extent of 8 x 5"
	)
	raises(counter, args, { entry = "unguarded", over = positive({ 1, 1, 1, 1 }) }, "id.x < zero_n()")
end)

Kit.finish()
