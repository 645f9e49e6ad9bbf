--!strict
-- What a failure marks, how far the mark goes, and what ends it. Every failure here is seen in the end.
local abi = require("@builtin::modules.compute_abi") :: ComputeAbi
local algorithms = require("@builtin::modules.compute_algorithms") :: ComputeAlgorithms
local expect = require("@builtin::modules.expect") :: Expect
local Kit = require("./kit")

local floats, read, dispatch = Kit.floats, Kit.read, Kit.call("dispatch")
local double = Kit.kernel("double", "dst[i] = 2.0 * src[i];")
local typo = Kit.kernel("typo", "dst[i] = scr[i];")
local TYPO = "unknown identifier `scr`"

local function raises(resource: any, part: string?): string
	return expect.raises(function()
		read(resource)
	end, part or TYPO)
end

-- A status record retires once one of its buffers is freed, and then sees nothing.
local held: { ComputeBuffer } = { floats({ 0 }) }

--- Holds `values`, and the mark of a failure that is not seen yet.
local function marked(values: { number }): ComputeBuffer
	local result = floats(values)
	table.insert(held, result)
	dispatch(typo, held[1], result)
	return result
end

Kit.underEveryCall("a failure marks its output alone", function(call, kind)
	local src, dst, unrelated = floats({ 1, 2 }), floats({ 7, 8 }), floats({ 0, 0 })
	call(typo, src, dst)
	call(double, src, unrelated)
	expect.equal({ read(src), read(unrelated) }, { { 1, 2 }, { 2, 4 } })
	local message = raises(dst)
	for _, part in { "kit.luau:", `'{dst.key}'`, "'typo", "shader.wgsl:4:", "failed in frame" } do
		assert(string.find(message, part, 1, true), `no {part} in: {message}`)
	end
	if Kit.fillsOutputs(kind) then
		raises(dst)
	else
		expect.equal(read(dst), { 7, 8 })
	end
end)

Kit.underEveryCall("later work runs, and passes the mark on", function(call)
	local first, second, third = marked({ 1, 2 }), floats({ 0, 0 }), floats({ 0, 0 })
	call(double, first, second)
	call(double, second, third)
	raises(third)
	expect.equal({ read(first), read(second), read(third) }, { { 1, 2 }, { 2, 4 }, { 4, 8 } })
end)

Kit.underEveryCall("an output that was never filled fails its consumers, seen or not", function(call)
	local unfilled, dst = floats({ 1, 2 }), floats({ 5, 6 })
	Kit.call("run")(typo, floats({ 0, 0 }), unfilled)
	raises(unfilled)
	call(double, unfilled, dst)
	local ended = dst:read()
	while ended:state() == "pending" do
		task.wait()
	end
	local failing = false
	for _, record in compute.failing() do
		failing = failing or string.find(record.lastError or "", unfilled.key, 1, true) ~= nil
	end
	assert(failing, "the consumer ran")
	unfilled:write({ 3, 4 })
	call(double, unfilled, dst)
	expect.equal(read(dst), { 6, 8 })
end)

Kit.underEveryCall("a destroyed input marks the output", function(call, kind)
	local src, dst = floats({ 1 }), floats({ 7 })
	src:destroy()
	if Kit.fillsOutputs(kind) then
		expect.raises(function()
			call(double, src, dst)
		end, "was destroyed")
	else
		call(double, src, dst)
		raises(dst, "destroyed")
	end
	expect.equal(read(dst), { 7 })
end)

for name, fill in
	{
		write = function(it: ComputeBuffer)
			it:write({ 0, 0 })
		end,
		writeU32 = function(it: ComputeBuffer)
			it:writeU32({ 0, 0 })
		end,
		writeBytes = function(it: ComputeBuffer)
			it:writeBytes(buffer.create(8))
		end,
		clear = function(it: ComputeBuffer)
			it:clear()
		end,
		copyFrom = function(it: ComputeBuffer)
			it:copyFrom(floats({ 0, 0 }))
		end,
		["a view's write"] = function(it: ComputeBuffer)
			it:as("vec2"):write({ 0, 0 })
		end,
		["compute.writeBuffer"] = function(it: ComputeBuffer)
			compute.writeBuffer(it.key, { 0, 0 })
		end,
		run = function(it: ComputeBuffer)
			Kit.call("run")(double, floats({ 0, 0 }), it)
		end,
	}
do
	Kit.case(`{name} of a whole buffer ends its mark, and sees nothing`, function()
		local data, copy = marked({ 1, 2 }), floats({ 0, 0 })
		copy:copyFrom(data)
		local before = data:read()
		fill(data)
		expect.equal(read(data), { 0, 0 })
		expect.raises(function()
			before:wait():result()
		end, TYPO)
		expect.equal(read(copy), { 1, 2 })
	end)
end

Kit.case("a large write and an odd one end a mark only if they are whole", function()
	local len = 2 ^ 19
	for _, case in { { 0, true }, { 1, false } } :: { { any } } do
		local data = Kit.buffer("f32", len)
		typo(false):dispatch({ buffers = { floats({ 0 }), data }, workgroups = 1 })
		data:writeBytes(buffer.create(4 * len - case[1]), case[1])
		expect.equal((pcall(compute.getReadbackResult, data:read(0, 1):wait())), case[2])
		typo(false):status()
	end
end)

Kit.case("a part of a write, a copy or a dispatch leaves the mark", function()
	local written, copied, dispatched = marked({ 1, 2 }), marked({ 1, 2 }), marked({ 1, 2 })
	written:write({ 9 })
	copied:copyFrom(floats({ 9 }), { to = 1 })
	double(false):dispatch({ buffers = { floats({ 4.5 }), dispatched }, workgroups = 1 })
	for _, data in { written, copied, dispatched } do
		raises(data)
	end
	expect.equal({ read(written), read(copied), read(dispatched) }, { { 9, 2 }, { 1, 9 }, { 9, 2 } })
end)

Kit.case("a read from before the failure is not marked", function()
	local data = floats({ 1 })
	local before = data:read()
	dispatch(typo, floats({ 0 }), data)
	local after = data:read():wait()
	expect.equal(before:result(), { 1 })
	expect.raises(function()
		after:result()
	end, TYPO)
	expect.equal(after:result(), { 1 })
end)

Kit.case("two failures are told one at a time", function()
	local data, other = marked({ 1, 2 }), floats({ 3 })
	double(false):dispatch({ buffers = { floats({ 0 }), other }, workgroups = 0 })
	data:copyFrom(other)
	local told = raises(data, "failed") .. raises(data, "failed")
	assert(string.find(told, TYPO, 1, true) and string.find(told, "has a zero", 1, true), told)
	expect.equal(read(data), { 3, 2 })
end)

Kit.case("a failure that happens again is unseen again", function()
	local src, dst = floats({ 0 }), floats({ 1 })
	for _ = 1, 2 do
		dispatch(typo, src, dst)
		raises(dst)
		expect.equal(read(dst), { 1 })
	end
end)

Kit.case("marks go through copies, views, tables and counts", function()
	local part = floats({ 0, 0, 0 })
	part:copyFrom(marked({ 1, 2 }), { from = 1, to = 2 })
	raises(part)
	local shifted = marked({ 1, 2 })
	shifted:copyFrom(shifted, { from = 1, len = 1 })
	raises(shifted)
	local same = marked({ 1, 2 })
	same:copyFrom(same)
	raises(same)
	raises(marked({ 1, 2 }):as("u32"))
	raises(marked({ 1, 2 }):whole())
	raises(abi.table({ marked({ 1, 2 }) }):column(0))
	local columns = abi.table({ floats({ 1, 2 }) })
	columns:update(0, marked({ 3, 4 }))
	raises(columns:column(0))
	local count = Kit.buffer("u32", 2)
	abi.writeCount(algorithms.compact(marked({ 1, 2 }), { where = "v > 1.0" }), count, 1)
	raises(count)
	expect.equal(read(count), { 0, 1 })
end)

Kit.case("a run marks the table that it writes in place", function()
	local YAML = "bindings: [{ name: src, access: read }, { name: cols, kind: columns }]"
	for name, statements in { spread = "cols_set_f32(0u, i, 0u, src[i]);", misspread = "_ = scr;" } do
		local columns = abi.table({ floats({ 1 }) })
		local src = if name == "spread" then marked({ 2 }) else floats({ 2 })
		Kit.shader(name, YAML, statements):program():variant():run({ n = 1, inputs = { src = src, cols = columns } })
		raises(columns:column(0))
		expect.equal({ read(columns:column(0)), read(src) }, { { if name == "spread" then 2 else 1 }, { 2 } })
	end
end)

Kit.case("an input that the shader does not read passes nothing on", function()
	local src, dst = marked({ 1 }), floats({ 0 })
	dispatch(Kit.kernel("constant", "dst[i] = 3.0;"), src, dst)
	expect.equal(read(dst), { 3 })
	raises(src)
end)

Kit.case("a marked count marks the run that is over it", function()
	local kept = algorithms.compact(marked({ 1, 2 }), { where = "v > 1.0" })
	local run = double(false):program():variant():run({ n = kept, inputs = { src = floats({ 3, 4 }) } })
	raises(run.outputs.dst.buffer)
	expect.equal(abi.read(run.outputs.dst), { 6 })
end)

Kit.case("what would raise at a call fails a job or a pass", function()
	local shader, src = double(false), floats({ 1, 2 })
	local short = substrate.createBuffer({ name = "short", type = "u32", len = 2, usage = { "indirect" } })
	local view = Kit.buffer("f32", 2):as("vec2")
	algorithms.compact(src, { where = "true", out = view:as("f32") })
	for reason, case in
		{ ["needs three words"] = { src, { indirect = short } }, ["has a live count"] = { view, 1 } } :: { [string]: { any } }
	do
		local ofJob, ofPass = floats({ 7 }), floats({ 7 })
		local job = jobs.register({
			executor = { kind = "compute", shader = shader, buffers = { case[1], ofJob }, workgroups = case[2] },
		})
		renderer.addPass({ shader = shader, bind = { src = case[1], dst = ofPass }, workgroups = case[2], once = true })
		task.wait()
		job:cancel()
		raises(ofJob, reason)
		raises(ofPass, reason)
		expect.equal({ read(ofJob), read(ofPass) }, { { 7 }, { 7 } })
	end
end)

Kit.case("marked indirect counts mark the dispatch", function()
	local counts = substrate.createBuffer({ name = "marked", type = "u32", len = 3, usage = { "indirect" } })
	counts:write({ 1, 1, 1 })
	typo(false):dispatch({ buffers = { floats({ 0 }), counts }, workgroups = 1 })
	local dst = floats({ 0 })
	double(false):dispatch({ buffers = { floats({ 2 }), dst }, workgroups = { indirect = counts } })
	raises(dst)
	expect.equal(read(dst), { 4 })
end)

local function ramp(len: number): { number }
	local values = {}
	for index = 1, len do
		values[index] = index
	end
	return values
end

local function first(result: any): number
	return abi.read(result)[1]
end

-- Each gives the first element of its result for 1, 2, 3 and so on, and what that should be.
local ALGORITHMS: { [string]: (ComputeBuffer) -> (number, number) } = {
	reduce = function(input)
		return first(algorithms.reduce(input, { op = "max" })), input.len
	end,
	scan = function(input)
		return first(algorithms.scan(input)), 1
	end,
	["scan in place"] = function(input)
		return first(algorithms.scan(input, { op = "max", out = input })), 1
	end,
	compact = function(input)
		return first(algorithms.compact(input, { where = "v > 1.0" })), 2
	end,
	["compact by flags"] = function(input)
		return first(algorithms.compact(floats(ramp(input.len)), { flags = input })), 1
	end,
	sort = function(input)
		algorithms.sort(input, { descending = true })
		return first(input), input.len
	end,
	["sort of values"] = function(input)
		local values = floats(ramp(input.len))
		algorithms.sort(input, { values = values, descending = true })
		return first(values), input.len
	end,
	["sort with marked values"] = function(input)
		algorithms.sort(floats(ramp(input.len)), { values = input, descending = true })
		return first(input), input.len
	end,
}
for name, algorithm in ALGORITHMS do
	for _, len in { 3, 20000 } do
		Kit.case(`{name} of {len} passes a mark to its result, and not to the next call`, function()
			for _, kind in { "dispatch", "run" } do
				local input = floats(ramp(len))
				Kit.call(kind)(typo, floats({ 0 }), input)
				local why: any = nil
				task.spawn(function()
					why = select(2, pcall(algorithm, input))
				end)
				expect.equal(algorithm(floats(ramp(len))))
				while not why do
					task.wait()
				end
				assert(string.find(tostring(why), TYPO, 1, true), `after {kind}: {why}`)
			end
		end)
	end
end

-- Textures.

local paint = Kit.shader(
	"paint",
	"bindings: [{ name: level, access: read }, { name: picture, kind: storage2d, format: r32f }]",
	"textureStore(picture, vec2(0), vec4(level[0]));"
)
local smear = Kit.shader(
	"smear",
	"bindings: [{ name: before, kind: texture2d }, { name: picture, kind: storage2d, format: r32f }]",
	"textureStore(picture, vec2(0), textureLoad(before, vec2(0), 0) + 1.0);"
)
local ONE: TextureOptions = { width = 1, height = 1, format = "r32f" }

local function painted(target: ComputeTexture, level: ComputeBuffer, workgroups: number?): ComputeTexture
	local kind: ResourceKind = if target.kind == "history" then "history_curr" else "storage2d"
	paint:dispatchEx({
		resources = { { kind = "buffer", name = level }, { kind = kind, name = target } },
		workgroups = workgroups or 1,
	})
	return target
end

local function target(): ComputeTexture
	return paint:createStorageTexture2D("target", ONE)
end

local function refusesToSave(texture: ComputeTexture, part: string)
	local old = vfs.read("kept.exr")
	for _ = 1, 2 do
		expect.raises(function()
			texture:save("kept.exr")
		end, part)
	end
	assert(vfs.read("kept.exr") == old, "the old file has changed")
end

local function saves(texture: ComputeTexture, level: number)
	local old = vfs.read("kept.exr")
	texture:save("kept.exr")
	assert(vfs.read("kept.exr") ~= old, "the old file is still there")
	expect.equal(read(texture), { level })
end

painted(target(), floats({ -1 })):save("kept.exr")

Kit.case("a marked texture is not saved, seen or not, until it is written from unmarked inputs", function()
	local picture = painted(painted(target(), floats({ 1 })), floats({ 2 }), 0)
	refusesToSave(picture, "has a zero")
	expect.equal(read(picture), { 1 })
	local level = marked({ 3 })
	raises(level)
	refusesToSave(painted(picture, level), TYPO)
	saves(painted(picture, floats({ 4 })), 4)
end)

Kit.case("a good dispatch lets a texture be saved, and leaves the failure unseen", function()
	local picture = painted(painted(target(), floats({ 1 }), 0), floats({ 5 }))
	picture:save("kept.exr")
	raises(picture, "has a zero")
end)

Kit.case("a whole write or a clear ends a texture's mark", function()
	for index, make in { paint.createStorageTexture2D, paint.createTextureHistory } do
		local picture = painted(make(paint, "target", ONE), marked({ 1 }))
		picture:write({ 10 + index })
		saves(picture, 10 + index)
		painted(picture, marked({ 1 })):clear()
		saves(picture, 0)
	end
	typo(false):status()
end)

Kit.case("marks go from buffers through textures", function()
	local image, picture = paint:copyBufferToTexture("image", marked({ 1 }), ONE), target()
	smear:dispatchEx({
		resources = { { kind = "texture2d", name = image }, { kind = "storage2d", name = picture } },
		workgroups = 1,
	})
	raises(picture)
	expect.equal(read(picture), { 2 })
	refusesToSave(image, TYPO)
	refusesToSave(picture, TYPO)
	saves(paint:copyBufferToTexture("image", floats({ 20 }), ONE), 20)
end)

Kit.case("a history pair carries its mark from step to step", function()
	local pair = painted(paint:createTextureHistory("pair", ONE), marked({ 1 }))
	for _ = 1, 3 do
		pair:swap()
		smear:dispatchEx({
			resources = { { kind = "history_prev", name = pair }, { kind = "history_curr", name = pair } },
			workgroups = 1,
		})
	end
	raises(pair)
	expect.equal(read(pair), { 4 })
	refusesToSave(pair, TYPO)
	saves(painted(pair, floats({ 30 })), 30)
end)

-- Meshes.

local lift = Kit.shader(
	"lift",
	"bindings: [{ name: mesh, kind: vertices }, { name: by, access: read }]",
	"zeroSetVertexPosition(i, zeroVertexPosition(i) + vec3(0.0, by[0], 0.0));"
)
local height = Kit.shader(
	"height",
	"bindings: [{ name: mesh, kind: vertices, access: read }, { name: found }]",
	"found[0] = zeroVertexPosition(0u).y;"
)
local trace = Kit.shader(
	"trace",
	"bindings: [{ name: scene, kind: acceleration_structure }, { name: found }]",
	"found[0] = 8.0 - zeroTraceClosest(vec3(0.0, 8.0, 0.0), vec3(0.0, -1.0, 0.0), 0.0, 99.0).t;"
)
local depth = Kit.shader(
	"depth",
	"bindings: [{ name: depth, kind: texture_depth }, { name: found }]",
	"found[0] = f32(textureLoad(depth, vec2(2), 0) < 1.0);"
)

local function passed(shader: ComputeShader, bind: { [string]: PassResource }): ComputeBuffer
	local found = floats({ -1 })
	bind.found = found
	renderer.addPass({ shader = shader, bind = bind, workgroups = 1, once = true })
	task.wait()
	return found
end

Kit.case("marks go through a mesh, and its bounds see nothing", function()
	local mesh, found = Kit.triangle(), floats({ 0 })
	lift:dispatchOnVertices({ model = mesh, buffers = { marked({ 2 }) }, workgroups = 3 })
	height:dispatchOnVertices({ model = mesh, buffers = { found }, workgroups = 1 })
	found:read():wait()
	Kit.frames(8)
	renderer.mesh.bounds(mesh)
	raises(found)
	expect.equal(read(found), { 2 })
	expect.equal(renderer.mesh.bounds(mesh).max[2], 2)
end)

Kit.case("a failure marks a mesh only if it was to write it", function()
	local mesh, lost, found = Kit.triangle(1), floats({ 0 }), floats({ 0 })
	height:dispatchOnVertices({ model = mesh, buffers = { lost }, workgroups = 0 })
	height:dispatchOnVertices({ model = mesh, buffers = { found }, workgroups = 1 })
	expect.equal(read(found), { 1 })
	raises(lost, "has a zero")
	lift:dispatchOnVertices({ model = mesh, buffers = { floats({ 1 }) }, workgroups = 0 })
	height:dispatchOnVertices({ model = mesh, buffers = { found }, workgroups = 1 })
	raises(found, "'lift'")
end)

renderer.setRaytrace(true)
renderer.setCamera({ position = { 0, 4, 0.1 }, target = { 0, 0, 0 }, fov = 10, width = 4, height = 4 })
for name, look in
	{
		rays = function()
			return passed(trace, {})
		end,
		depth = function()
			return passed(depth, { depth = "@scene.depth" })
		end,
	}
do
	Kit.case(`a marked mesh marks the scene's {name}`, function()
		local mesh = Kit.triangle()
		local object = renderer.scene.add({ mesh = mesh })
		lift:dispatchOnVertices({ model = mesh, buffers = { marked({ 1 }) }, workgroups = 3 })
		local found = look()
		found:read():wait()
		object:remove()
		raises(found)
		expect.near(read(found), { 1 })
	end)
end

Kit.case("the depth loses its mark with the mesh", function()
	saves(painted(target(), passed(depth, { depth = "@scene.depth" })), 0)
end)

Kit.case("a marked texture marks the environment", function()
	local sky = Kit.shader(
		"sky",
		"bindings: [{ name: sky, kind: textureCubeArray }, { name: smp, kind: sampler }, { name: found }]",
		"found[0] = textureSampleLevel(sky, smp, vec3(1.0), 0, 0.0).r;"
	)
	local function look(): ComputeBuffer
		return passed(sky, { sky = "@scene.environment", smp = sky:createSampler("smp") })
	end
	renderer.setEnvironment(painted(target(), marked({ 2 })))
	raises(look())
	renderer.setEnvironment(painted(target(), floats({ 40 })))
	saves(painted(target(), look()), 40)
end)

Kit.case("a dispatch does not fill an output that a run left unfilled", function()
	local output = floats({ 0, 0 })
	Kit.call("run")(typo, held[1], output):status()
	dispatch(double, floats({ 1, 2 }), output)
	raises(output, "holds no result")
	raises(output, "holds no result")
end)

Kit.case("a picture of a buffer that was written again can be saved, as that buffer could", function()
	local rewritten = marked({ 1 })
	dispatch(double, floats({ 4 }), rewritten)
	local picture = painted(target(), rewritten)
	picture:save("kept.exr")
	raises(picture)
end)

Kit.finish()
