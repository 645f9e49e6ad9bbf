--!strict
-- Launches through edits, and on every frame.
local expect = require("@builtin::modules.expect") :: Expect
local Kit = require("./kit")

local entry, floats, read = Kit.entry, Kit.floats, Kit.read

local function raises(shader: ComputeShader, args: any, options: any, part: string)
	expect.raises(function()
		shader:launch(args, options)
	end, part)
end

local YAML = "bindings: [{ name: src, access: read }, { name: dst, count: len(src) }]"

local function times(factor: string): string
	return entry("main", "64", `dst[i] = src[i] * {factor};`)
end

local settled = Kit.settled

Kit.case("a launch runs the text of its call, or the last good one", function()
	local shader, src = Kit.files("edited", YAML, times("2.0")), floats({ 1 })
	local function launch(): ComputeBuffer
		return shader:launch({ src = src }).dst
	end
	local first = launch()
	shader:setSource(times("3.0"))
	expect.equal({ read(launch()), read(first) }, { { 3 }, { 2 } })
	for _, broken in { times("oops"), "", "@compute fn mai", times("4.0") .. "fn (" } do
		shader:setSource(broken)
		expect.equal(
			{ read(launch()), shader:status()[1].stale, settled(shader) } :: { any },
			{ { 3 }, true, "failed" }
		)
	end
	vfs.write("edited.computeShader/bindings.yaml", "bindings: [")
	expect.equal(read(launch()), { 3 })
	vfs.write("edited.computeShader/bindings.yaml", YAML)
	shader:setSource(times("5.0"))
	expect.equal(settled(shader), "ready")
	expect.equal({ read(launch()), shader:status()[1].stale or false } :: { any }, { { 5 }, false })
	shader:release()
	expect.equal(compute.programState(shader), "absent")
	expect.equal(read(launch()), { 5 })
end)

Kit.case("an edit of an include reaches a shader that was only launched", function()
	vfs.write("factor.wgsl", "const FACTOR = 2.0;")
	vfs.write("included.shader", [[
// @domain: compute
#include "factor.wgsl"
@group(0) @binding(0) var<storage, read_write> data: array<f32>;
]] .. entry("main", "1", "data[i] *= FACTOR;"))
	local shader, data = asset.resolve("included", "computeShader"), floats({ 1 })
	shader:launch({ data = data })
	vfs.write("factor.wgsl", "const FACTOR = 5.0;")
	shader:launch({ data = data })
	expect.equal(read(data), { 10 })
end)

Kit.case("with no good text a launch fails, and so does what follows", function()
	local broken, good = Kit.files("broken", YAML, times("oops")), Kit.files("good", YAML, times("2.0"))
	local dst = broken:launch({ src = floats({ 1, 2 }) }).dst
	expect.equal(dst.len, 2)
	local later = good:launch({ src = dst }).dst
	for _, output in { dst, later } do
		expect.raises(function()
			read(output)
		end, "oops")
	end
	expect.equal(settled(broken), "failed")
	broken:setSource(times("2.0"))
	expect.equal(read(good:launch({ src = broken:launch({ src = floats({ 1 }) }).dst }).dst), { 4 })
	raises(Kit.files("unreadable", "bindings: [", times("2.0")), {}, nil, "bindings.yaml")
end)

Kit.case("a job launches once a frame, through an edit", function()
	local function adding(step: string): string
		return entry("other", "1", "") .. entry("add", "64", `data[i] += {step};`)
	end
	local shader = Kit.files("adder", "bindings: [{ name: data }]\nparams: [{ name: by }]", adding("params.by"))
	local data = floats({ 0, 10, 20 })
	local job =
		jobs.register({ executor = { shader = shader, entry = "add", over = 2, args = { data = data, by = 1 } } })
	Kit.frames(5)
	shader:setSource(adding("2.0 * params.by - 1.0"))
	Kit.frames(5)
	job:cancel()
	expect.equal(read(data), { 10, 20, 20 })
end)

Kit.case("a job's mistakes raise when it is registered, and later ones are failures", function()
	local shader, src, dst = Kit.files("doubler", YAML, times("2.0")), floats({ 1 }), floats({ 0 })
	local function register(executor: any): any
		executor.shader = shader
		return jobs.register({ executor = executor })
	end
	expect.raises(function()
		register({ args = { scr = src } })
	end, "did you mean `src`?")
	expect.raises(function()
		register({ buffers = { src, dst }, over = 1 })
	end, "name each resource in `args`")
	local job = register({ args = { src = "input", dst = dst } })
	task.wait()
	expect.raises(function()
		read(dst)
	end, "no live resource has the key or name 'input'")
	shader:createBuffer("input", { type = "f32", len = 1 }):write({ 4 })
	task.wait()
	job:cancel()
	expect.equal(read(dst), { 8 })
	expect.equal(#compute.failing(), 0)
end)

Kit.case("a pass changes its arguments name by name", function()
	local shader = Kit.files(
		"passed",
		YAML .. "\nparams: [{ name: by, default: 2 }, { name: negate, type: bool }]",
		times("select(params.by, -params.by, params.negate)")
	)
	local pass = renderer.addPass({ shader = shader, args = { src = floats({ 1, 2 }), by = 3, negate = true } })
	local function next(): { any }
		task.wait()
		return read(pass.outputs.dst)
	end
	expect.equal(next(), { -3, -6 })
	pass:set({ args = { negate = false, by = false } })
	expect.equal(next(), { 2, 4 })
	expect.raises(function()
		pass:set({ args = { bye = 1 } })
	end, "did you mean `by`?")
	pass:set({ params = { by = 5 } })
	pass:set({ args = { by = 9, dst = false } })
	expect.equal(next(), { 9, 18 })
	pass:set({ args = { by = false }, entry = "main" })
	pass:set({
		shader = Kit.files("solo", YAML, entry("solo", "64", "dst[i] = src[i];")),
		args = { src = floats({ 1, 2 }) },
	})
	pass:set({ shader = shader, args = { src = floats({ 1, 2 }) } })
	pass:set({ over = 1, once = true })
	expect.equal(next(), { 2, 0 })
	expect.equal(shader:status()[1].target, pass.target)
	pass:remove()
end)

Kit.case("the last good text serves every entry point, however it is named", function()
	local function text(factor: string): string
		return times(factor) .. entry("negate", "64", `dst[i] = -src[i] * {factor};`)
	end
	local shader, src = Kit.files("standing", YAML, text("2.0")), floats({ 1 })
	shader:launch({ src = src })
	shader:setSource(text("3.0"))
	for _, broken in { text("oops"), "nope" } do
		shader:setSource(broken)
		for name, value in { main = 3, negate = -3 } do
			expect.equal(read(shader:launch({ src = src }, { entry = name }).dst), { value })
		end
	end
end)

Kit.case("a good choice ends the state that a bad one left", function()
	local shader = Kit.files("chosen", YAML, "override W: u32 = 1;\n" .. entry("main", "W", "dst[i] = src[i];"))
	expect.raises(function()
		read(shader:launch({ src = floats({ 1 }), W = 0 }).dst)
	end, "workgroup")
	expect.equal(read(shader:launch({ src = floats({ 1 }), W = 2 }).dst), { 1 })
	expect.equal(settled(shader), "ready")
end)

Kit.case("a job's uniform follows its struct by name, and `set` changes it", function()
	local function text(fields: string, value: string): string
		return `struct U \{ {fields} }\n` .. entry("main", "1", `dst[0] = {value};`)
	end
	local shader = Kit.files(
		"fields",
		"bindings: [{ name: u, kind: uniform, element: U }, { name: dst }]",
		text("gain: f32, bias: f32", "oops")
	)
	local dst = floats({ 0 })
	local function given(): ComputeBuffer
		return dst
	end
	shader:launch({ dst = given })
	expect.raises(function()
		read(dst)
	end, "oops")
	local job = jobs.register({ executor = { shader = shader, args = { u = { gain = 1, bias = 2 }, dst = given } } })
	local function after(fields: string): { any }
		shader:setSource(text(fields, "10.0 * u.gain + u.bias"))
		task.wait()
		settled(shader)
		task.wait()
		return read(dst)
	end
	expect.equal(after("gain: f32, bias: f32"), { 12 })
	expect.equal(after("bias: f32, more: vec3f, gain: f32"), { 12 })
	job:set({ args = { u = { gain = 3 } } })
	expect.raises(function()
		job:set({ args = { u = { gian = 3 } } })
	end, "did you mean `gain`?")
	task.wait()
	expect.equal(read(dst), { 30 })
	job:cancel()
	expect.raises(function()
		job:set({ over = 1 })
	end, "cancelled")
end)

Kit.case("outputs that a loop drops come back", function()
	local shader, src = Kit.files("looped", YAML, times("2.0")), floats({ 1 })
	local most = 0
	for _ = 1, 400 do
		shader:launch({ src = shader:launch({ src = src }).dst })
		task.wait()
		most = math.max(most, #compute.resources(shader))
	end
	assert(most < 100, `{most} outputs were alive at once`)
end)

Kit.finish()
