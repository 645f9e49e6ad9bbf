--!strict
-- Live counts, the end of a buffer, and when a history pair swaps.
local abi = require("@builtin::modules.compute_abi") :: ComputeAbi
local algorithms = require("@builtin::modules.compute_algorithms") :: ComputeAlgorithms
local expect = require("@builtin::modules.expect") :: Expect
local Kit = require("./kit")

local floats, read = Kit.floats, Kit.read
-- Each shader also loads from what it measures, or Vulkan's validation layer would report a write.
local LENGTH = "f32(src_len()) + 0.0 * src[0]"
local measure = Kit.kernel("measure", `dst[i] = {LENGTH};`)

--- Five elements, of which `live` are live.
local function counted(live: number): ComputeBuffer
	return algorithms.compact(floats({ 5, 4, 3, 2, 1 }), { where = `i < {live}u` }).buffer
end

Kit.underEveryCall("NAME_len()", function(call)
	local dst, lengths = floats({ -1 }), {}
	local function note(src: ComputeBuffer)
		call(measure, src, dst)
		table.insert(lengths, dst:read())
	end
	local src = counted(2)
	note(src)
	note(src:whole())
	note(src)
	note(src:as("f32"))
	note(src:as("u32"):whole():as("f32"))
	src:write({ 1, 2, 3, 4 })
	note(src)
	src:write({ 1, 2, 3, 4, 5 })
	note(src)
	algorithms.compact(floats({ 1, 2, 3 }), { where = "true", out = src })
	note(src)
	src:clear()
	note(src)
	note(counted(0))
	for index, expected in { 2, 5, 2, 2, 5, 2, 5, 3, 5, 0 } do
		expect.equal({ index, lengths[index]:wait():result() }, { index, { expected } })
	end
end)

Kit.underEveryCall("NAME_len() stops at the capacity, and follows an edit", function(call, kind)
	local edited = Kit.kernel(`edited_{string.gsub(kind, "%.", "_")}`, "dst[i] = -1.0;")
	local src, dst = floats({ 0, 0 }), floats({ 0 })
	algorithms.compact(floats({ 1, 2, 3 }), { where = "true", out = src, overflow = "drop" })
	call(measure, src, dst)
	expect.equal(read(dst), { 2 })

	src = counted(3)
	local shader = call(edited, src, dst)
	expect.equal(read(dst), { -1 })
	shader:setSource((string.gsub(shader:getSource(), "%-1%.0", LENGTH)))
	Kit.compiled(shader):usage()
	call(edited, src, dst)
	expect.equal(read(dst), { 3 })
end)

Kit.underEveryCall("a count of vectors is not taken for one of floats", function(call, kind)
	local YAML = "determinism: float_order\nbindings: [{ name: points, element: vec2f, capacity: '4', append: true }]"
	local emit = Kit.shader("emit", YAML, "points_append(vec2(1.0));"):program():variant()
	local points, dst = emit:run({ n = 3 }).outputs.points.buffer, floats({ -1 })
	expect.raises(function()
		call(measure, points, dst)
		read(dst)
	end, if kind == "run" then "holds `vec2" else "whole()")
	call(measure, points:whole():as("f32"), dst)
	expect.equal(read(dst), { 8 })
end)

Kit.case("a buffer given by name or by key brings its count", function()
	local shader, dst = measure(false), floats({ 0 })
	local src = shader:createBuffer("named", { type = "f32", len = 5 })
	algorithms.compact(floats({ 1, 2 }), { where = "true", out = src })
	for _, name in { "named", src.key } do
		dst:clear()
		shader:dispatch({ buffers = { name, dst }, workgroups = 1 })
		expect.equal(read(dst), { 2 })
	end
end)

Kit.case("a job and a pass follow a count from frame to frame", function()
	local shader, src, ofJob, ofPass = measure(false), floats({ 1, 2, 3 }), floats({ 0 }), floats({ 0 })
	local job =
		jobs.register({ executor = { kind = "compute", shader = shader, buffers = { src, ofJob }, workgroups = 1 } })
	local pass = renderer.addPass({ shader = shader, bind = { src = src, dst = ofPass }, workgroups = 1 })
	local function shows(length: number)
		task.wait()
		expect.equal({ read(ofJob), read(ofPass) }, { { length }, { length } })
	end
	shows(3)
	for live = 1, 2 do
		algorithms.compact(floats(table.create(live, 1)), { where = "true", out = src })
		shows(live)
	end
	src:clear()
	shows(3)
	job:cancel()
	pass:remove()
end)

Kit.case("each read-only binding has its own count, and a writable one has none", function()
	local shader = Kit.shader(
		"three",
		"bindings: [{ name: a, access: read }, { name: b, access: read }, { name: c }]",
		"c[0] = f32(a_len() * 100u + b_len() * 10u + c_len()) + 0.0 * (a[0] + b[0]);"
	)
	local two, three, dst = counted(2), counted(3), counted(1)
	for _, case in { { two, three, 235 }, { two:whole(), two, 525 }, { three, three, 335 } } :: { { any } } do
		shader:dispatch({ buffers = { case[1], case[2], dst }, workgroups = 1 })
		expect.equal(abi.read(dst), { case[3] })
	end
end)

Kit.case("a shader with eight buffers gets their counts", function()
	local bindings, terms, buffers = {}, {}, {}
	for index = 1, 7 do
		bindings[index] = `\{ name: b{index}, access: read }`
		terms[index] = `b{index}_len() * {10 ^ (index - 1)}u + u32(0.0 * b{index}[0])`
		buffers[index] = counted(index % 5)
	end
	local yaml = `bindings: [{table.concat(bindings, ", ")}, \{ name: dst }]`
	buffers[8] = floats({ 0 })
	Kit.shader("eight", yaml, `dst[0] = f32({table.concat(terms, " + ")});`)
		:dispatch({ buffers = buffers, workgroups = 1 })
	expect.equal(read(buffers[8]), { 2104321 })
end)

for name, fill in
	{
		write = function(it: ComputeBuffer)
			it:write({ 0, 0, 0, 0, 0 })
		end,
		writeU32 = function(it: ComputeBuffer)
			it:writeU32({ 0, 0, 0, 0, 0 })
		end,
		writeBytes = function(it: ComputeBuffer)
			it:writeBytes(buffer.create(20))
		end,
		clear = function(it: ComputeBuffer)
			it:clear()
		end,
		copyFrom = function(it: ComputeBuffer)
			it:copyFrom(Kit.buffer("f32", 5))
		end,
		["a write through whole()"] = function(it: ComputeBuffer)
			it:whole():write({ 0, 0, 0, 0, 0 })
		end,
	}
do
	Kit.case(`{name} of a whole buffer ends its count`, function()
		local data = counted(2)
		local before = algorithms.scan(data)
		fill(data)
		data:write({ 3, 1 }, 3)
		algorithms.sort(data, { descending = true })
		expect.equal({ abi.read(data), { abi.count(data) } }, { { 3, 1, 0, 0, 0 }, { 5, 5 } })
		expect.equal(abi.read(before), { 5, 9 })
	end)
end

Kit.case("whole() is the same storage without the count, which it leaves alone", function()
	local data = counted(2)
	data:write({ 7, 8, 9 }, 2)
	expect.equal({ abi.read(data:whole()), abi.read(algorithms.reduce(data:whole())) }, { { 5, 4, 7, 8, 9 }, { 33 } })
	algorithms.sort(data:whole(), { descending = true })
	expect.equal({ read(data), read(data:whole()) }, { { 9, 8 }, { 9, 8, 7, 5, 4 } })
	expect.raises(function()
		counted(2):as("vec2")
	end)
end)

Kit.case("a reused output must hold its count, and is live up to it", function()
	local copy = Kit.kernel("copy", "dst[i] = src[i];")(false):program():variant()
	local src, dst = floats({ 1, 2, 3, 4 }), floats({ 9, 9, 9 })
	local function run(n: number | ComputeBuffer): { number }
		return abi.read(copy:run({ n = n, inputs = { src = src }, outputs = { dst = dst } }).outputs.dst)
	end
	expect.equal({ run(2), read(dst:whole()) }, { { 1, 2 }, { 1, 2, 9 } })
	local message = expect.raises(function()
		run(4)
	end, "`dst`")
	assert(string.find(message, "4", 1, true) and string.find(message, dst.key, 1, true), message)
	expect.equal(abi.read(dst), { 1, 2 })
	expect.equal({ run(1), run(3), run(0), run(2), run(2) }, { { 1 }, { 1, 2, 3 }, {}, { 1, 2 }, { 1, 2 } })
	expect.equal(
		{ run(algorithms.compact(floats({ 1, 2 }), { where = "v > 1.0" }).buffer), run(2) },
		{ { 1 }, { 1, 2 } }
	)
end)

Kit.case("reduce and scan into a longer buffer give it a count", function()
	local out = floats({ 9, 9, 9, 9, 9, 9 })
	expect.equal(abi.read(algorithms.scan(floats({ 1, 2, 3 }), { out = out })), { 1, 3, 6 })
	expect.equal(abi.read(algorithms.reduce(floats({ 1, 2, 4 }), { out = out })), { 7 })
	expect.equal(abi.read(algorithms.scan(counted(2), { out = out })), { 5, 9 })
	expect.equal(abi.read(algorithms.scan(floats(table.create(6, 1)), { out = out })), { 1, 2, 3, 4, 5, 6 })
end)

local overrun = Kit.kernel("overrun", "dst[i] = src[i + 1u] + 10.0; dst[i + 2u] = 99.0;")
Kit.underEveryCall("past the end, a read gives zero and a write is dropped", function(call)
	local dst = floats({ -1, -1 })
	call(overrun, floats({ 1, 2 }), dst)
	if compute.isChecked() then
		expect.raises(function()
			read(dst)
		end, "out of range")
	end
	expect.equal(read(dst), { 12, 10 })
end)

Kit.case("a pair swaps only if its current side has been written since the last swap", function()
	local step = Kit.shader(
		"step",
		"bindings: [{ name: before, kind: texture2d }, { name: after, kind: storage2d, format: r32f }]",
		"textureStore(after, vec2(0), textureLoad(before, vec2(0), 0) + 1.0);"
	)
	for _, between in
		{
			function(pair: ComputeTexture)
				pair:swap()
			end,
			function(pair: ComputeTexture)
				pair:swap()
				pair:swap()
			end,
			function(pair: ComputeTexture)
				read(pair)
				pair:swap()
			end,
			function(pair: ComputeTexture)
				pair:swap()
				task.wait()
			end,
		}
	do
		local pair = step:createTextureHistory("pair", { width = 1, height = 1, format = "r32f" })
		for _ = 1, 5 do
			step:dispatchEx({
				resources = { { kind = "history_prev", name = pair }, { kind = "history_curr", name = pair } },
				workgroups = 1,
			})
			between(pair)
		end
		expect.equal(read(pair), { 5 })
	end
end)

Kit.case("a pass that binds one pair twice reads the previous side", function()
	local step = Kit.shader(
		"step",
		"bindings: [{ name: before, kind: texture2d }, { name: after, kind: storage2d, format: r32f }]",
		"textureStore(after, vec2(0), textureLoad(before, vec2(0), 0) + 1.0);"
	)
	local pair = Kit.compiled(step):createTextureHistory("pair", { width = 1, height = 1, format = "r32f" })
	local pass = renderer.addPass({ shader = step, bind = { before = pair, after = pair }, workgroups = 1 })
	Kit.frames(6)
	pass:remove()
	expect.equal(Kit.read(pair), { 6 })
end)

Kit.case("a buffer whose counter was destroyed is not taken to be all live", function()
	local kept = algorithms.compact(Kit.floats({ 1, 2 }), { where = "v > 1.0" })
	assert(kept.counter, "it has a counter"):destroy()
	expect.raises(function()
		Kit.call("dispatch")(measure, kept.buffer, Kit.floats({ 0 }))
	end, "was destroyed")
end)

Kit.finish()
