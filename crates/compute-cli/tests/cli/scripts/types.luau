--!strict
-- Which buffers fit which bindings, and how to ask for a reinterpretation.
local abi = require("@builtin::modules.compute_abi") :: ComputeAbi
local algorithms = require("@builtin::modules.compute_algorithms") :: ComputeAlgorithms
local expect = require("@builtin::modules.expect") :: Expect
local Kit = require("./kit")

local floats, read = Kit.floats, Kit.read
local ONE, TWO = 0x3F800000, 0x40000000

local fromFloat = Kit.kernel("from_float", "dst[i] = src[i];")
local fromWord = Kit.kernel("from_word", "dst[i] = f32(src[i]);", { src = "element: u32" })
local fromPadded = Kit.kernel("from_padded", "dst[i] = src[i].z;", { src = "element: vec3f" })
local fromStruct = Kit.kernel("from_struct", "dst[i] = src[i].a + f32(src[i].b);", {
	src = "element: Pair",
	declarations = "struct Pair { a: f32, b: u32 }",
})
local unused = Kit.kernel("unused", "dst[i] = 5.0;")

local function sized(bytes: number): ComputeBuffer
	return substrate.createBuffer({ name = "sized", size = bytes, readback = true })
end

Kit.underEveryCall("types", function(call, kind)
	local function gives(kernel: Kit.Kernel, src: ComputeBuffer, expected: number)
		local dst = floats({ -1 })
		call(kernel, src, dst)
		expect.equal(read(dst), { expected })
	end
	--- A run refuses at the call.
	local function refuses(kernel: Kit.Kernel, src: ComputeBuffer, advice: string)
		local dst = floats({ -1 })
		local message = expect.raises(function()
			call(kernel, src, dst)
			read(dst)
		end, `'{src.key}'`)
		assert(string.find(message, "`src`", 1, true), message)
		assert(kind == "run" or string.find(message, advice, 1, true), message)
		expect.equal(read(dst), { -1 })
	end
	--- What only a buffer's contents or a flat layout allow, a run's types do not.
	local fits = if kind == "run" then function() end else gives

	refuses(fromFloat, Kit.buffer("u32", 1, { ONE }), ':as("f32")')
	refuses(fromFloat, Kit.buffer("i32", 1), ':as("f32")')
	refuses(fromWord, floats({ 0, 1 }), ':as("u32")')
	refuses(fromPadded, floats({ 1, 2, 3, 4 }), ':as("vec3<f32>", { stride = 16 })')
	refuses(fromFloat, floats({ 1 }):as("u32"), ':as("f32")')

	gives(fromFloat, Kit.buffer("u32", 1, { TWO }):as("f32"), 2)
	gives(fromWord, floats({ 1 }):as("u32"), ONE)
	gives(fromPadded, floats({ 1, 2, 3, 4 }):as("vec3", { stride = 16 }), 3)

	local raw = sized(16)
	raw:write({ 1, 2, 3, 4 })
	gives(fromFloat, raw, 1)
	gives(fromWord, raw, ONE)
	fits(fromPadded, raw, 3)

	local words, numbers = Kit.buffer("u32", 1), floats({ 0 })
	words:writeU32({ TWO })
	refuses(fromFloat, words, ':as("f32")')
	words:writeBytes(string.pack("<f", 3))
	fits(fromFloat, words, 3)
	words:write({ 3 })
	refuses(fromFloat, words, ':as("f32")')

	fits(fromWord, numbers, 0)
	numbers:writeU32({ 6 })
	fits(fromWord, numbers, 6)
	numbers:write({ 6 })
	refuses(fromWord, numbers, ':as("u32")')
	local copy = floats({ 0 })
	copy:copyFrom(numbers)
	refuses(fromWord, copy, ':as("u32")')
	numbers:clear()
	fits(fromWord, numbers, 0)

	fits(fromStruct, Kit.buffer("u32", 2, { TWO, 5 }), 7)
	fits(fromStruct, floats({ 2, 0 }), 2)
	fits(unused, Kit.buffer("u32", 1, { 1 }), 5)
end)

Kit.underEveryCall("an integer buffer is no float output", function(call)
	local dst = Kit.buffer("u32", 1, { 9 })
	expect.raises(function()
		call(fromFloat, floats({ 1 }), dst)
		read(dst)
	end, "`dst`")
	expect.equal(read(dst), { 9 })
	call(fromFloat, floats({ 1 }), dst:as("f32"))
	expect.equal(read(dst), { ONE })
end)

Kit.case("an atomic binding takes floats", function()
	local most = Kit.shader("most", "bindings: [{ name: top, element: atomic<u32> }]", `atomicMax(&top[0], {TWO}u);`)
	local top = floats({ 1 })
	most:dispatch({ buffers = { top }, workgroups = 1 })
	expect.equal(read(top), { 2 })
end)

Kit.case("a job follows what its buffer holds from frame to frame", function()
	local src, dst = floats({ 0 }), floats({ -1 })
	local job = jobs.register({
		executor = { kind = "compute", shader = fromWord(false), buffers = { src, dst }, workgroups = 1 },
	})
	task.wait()
	local before = dst:read()
	src:write({ 1 })
	task.wait()
	job:cancel()
	expect.equal(before:wait():result(), { 0 })
	expect.raises(function()
		read(dst)
	end, "`src`")
end)

Kit.case("a column table is no buffer of floats", function()
	expect.raises(function()
		fromFloat(false):program():variant():run({ n = 1, inputs = { src = abi.table({ floats({ 1 }) }) } })
	end, "`src` holds `f32`")
end)

Kit.case("a view is the same storage", function()
	local data = floats({ 1, 2, 3, 4, 5, 6, 7, 8 })
	local couples, words = data:as("vec2"), data:as("u32")
	expect.equal({ couples.type, couples.len, couples.stride, couples.key }, { "vec2", 4, 8, data.key })
	words:write({ TWO }, 7)
	couples:write({ 9, 10 }, 1)
	expect.equal(couples:read(1, 3):wait():result(), { 9, 10, 5, 6, 7, 2 })
	expect.equal(read(words:as("vec3", { stride = 16 })), { 1, 2, 9, 5, 6, 7 })
	expect.equal({ data.type, read(words)[1] }, { "f32", ONE })
	expect.raises(function()
		data:as("vec3", { stride = 12 })
	end, "32 bytes")
	local signed = Kit.buffer("u32", 2, { 1, 2 ^ 32 - 1 })
	algorithms.sort(signed:as("i32"))
	expect.equal(read(signed), { 2 ^ 32 - 1, 1 })
	expect.equal(abi.read(algorithms.reduce(signed:as("i32"), { op = "min" })), { -1 })
	words:destroy()
	expect.equal({ data:alive(), couples:alive() }, { false, false })
end)

Kit.case("a view does not let a buffer be both input and output", function()
	local data = floats({ 1, 2 })
	expect.raises(function()
		algorithms.compact(data, { where = "true", out = data:as("f32") })
	end, "is also what it is made from")
	expect.raises(function()
		Kit.call("run")(fromFloat, data:whole(), data)
	end, "`dst`")
end)

Kit.case("a struct that only wraps an array takes a buffer of its elements", function()
	local wrapped = Kit.shader(
		"wrapped",
		"bindings: [{ name: open, element: Open, array: false }, { name: closed, element: Closed, array: false }]",
		"open.items[i].y += f32(arrayLength(&open.items)); closed.items[i].x += 1.0;",
		"struct Open { items: array<vec2f> }\nstruct Closed { items: array<vec4f, 2> }"
	)
	local open, closed = Kit.buffer("vec2", 3, { 1, 2, 3, 4, 5, 6 }), Kit.buffer("vec4", 2)
	wrapped:dispatch({ buffers = { open, closed }, workgroups = 2 })
	expect.equal({ read(open), read(closed) }, { { 1, 5, 3, 7, 5, 6 }, { 1, 0, 0, 0, 1, 0, 0, 0 } })
end)

Kit.case("a vec3 buffer takes the stride of the struct that wraps its array", function()
	local wrapped = Kit.shader(
		"wrapped_vec3",
		"bindings: [{ name: points, element: Points, array: false }]",
		"points.items[i].z += 1.0;",
		"struct Points { items: array<vec3f> }"
	)
	local points = wrapped:createBuffer("points", { type = "vec3", len = 2, readback = true })
	wrapped:dispatch({ buffers = { points }, workgroups = 2 })
	expect.equal(read(points), { 0, 0, 1, 0, 0, 1 })
end)

Kit.case("len counts the array that a struct ends in", function()
	local shelve = Kit.shader(
		"shelve",
		"bindings: [{ name: shelf, element: Shelf, array: false }]",
		"shelf.count = arrayLength(&shelf.books); shelf.books[i].pages += shelf.corner.z;",
		"struct Book { id: u32, pages: f32 }\nstruct Shelf { corner: vec3f, count: u32, books: array<Book> }"
	)
	for _, len in { 2, 3, 4 } do
		local shelf = shelve:createBuffer("shelf", { type = "Shelf", len = len, readback = true })
		expect.equal(shelf.len, len)
		local books = table.create(len, { id = 0, pages = 0 })
		books[1], books[2] = { id = 7, pages = 1 }, { id = 8, pages = 2 }
		shelf:write({ { corner = { 0, 0, 10 }, books = books } })
		shelve:dispatch({ buffers = { shelf }, workgroups = 2 })
		books[1], books[2] = { id = 7, pages = 11 }, { id = 8, pages = 12 }
		expect.equal(read(shelf), { { corner = vector.create(0, 0, 10), count = len, books = books } })
		expect.raises(function()
			shelf:write({ { books = table.create(len + 1, { id = 1 }) } })
		end, "books")
	end
end)

Kit.case("integers that a shader left in a float buffer are not drained as floats", function()
	local words = Kit.shader("words", "bindings: [{ name: dst, element: atomic<i32> }]", "atomicAdd(&dst[i], 3);")
	local bins = floats({ 0, 0 })
	words:dispatch({ buffers = { bins }, workgroups = 1 })
	local readback = bins:read():wait()
	expect.raises(function()
		readback:result()
	end, "a shader has stored integers in it, such as 3")
	expect.equal(readback:resultU32(), { 3, 0 })
	expect.equal(read(bins:as("u32")), { 3, 0 })

	local bits = Kit.kernel("bits", "dst[i] = bitcast<u32>(src[i]);", { dst = "element: u32" })
	local copy = floats({ 0, 0 })
	Kit.call("dispatch")(bits, floats({ -1.5, 1e-30 }), copy)
	expect.equal(read(copy), read(floats({ -1.5, 1e-30 })))
end)

Kit.case("vectors of integers fill no struct of floats", function()
	local declarations = "struct Wrapper { all: array<vec4f, 1> }"
	local wrapped =
		Kit.kernel("wrapped", "dst[i] = src[i].all[0].x;", { src = "element: Wrapper", declarations = declarations })
	local dst = floats({ 0 })
	Kit.call("dispatch")(wrapped, Kit.buffer("vec4<u32>", 1, { 1, 2, 3, 4 }), dst)
	expect.raises(function()
		read(dst)
	end, "holds `vec4<u32>`")
end)

Kit.case("a copy does not inherit its source's request to be reinterpreted", function()
	local copy, dst = Kit.buffer("u32", 1), floats({ 0 })
	copy:copyFrom(sized(4))
	for _, words in { copy, abi.table({ { "u32", { 1 } } }):column(0) } do
		Kit.call("dispatch")(fromFloat, words, dst)
		expect.raises(function()
			read(dst)
		end, "holds `u32`")
	end
end)

Kit.finish()
