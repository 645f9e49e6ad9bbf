--!strict
-- What keeps a resource alive, and that nothing else does.
local abi = require("@builtin::modules.compute_abi") :: ComputeAbi
local algorithms = require("@builtin::modules.compute_algorithms") :: ComputeAlgorithms
local expect = require("@builtin::modules.expect") :: Expect
local Kit = require("./kit")

local floats, read = Kit.floats, Kit.read
local double = Kit.kernel("double", "dst[i] = 2.0 * src[i];")
local shader = double(false)
local ONE: TextureOptions = { width = 1, height = 1, format = "r32f" }

--- Makes garbage until the collector has been round three times, and lets the inventory follow.
local function collect()
	for _ = 1, 3 do
		local weak = setmetatable({ {} }, { __mode = "v" })
		while weak[1] do
			weak[2] = table.create(4096)
		end
	end
	Kit.frames(3)
end

--- The resources whose keys match a pattern.
local function listed(pattern: string): number
	collect()
	local count = 0
	for _, row in compute.observe().resources do
		count += if string.find(row.key, pattern) then 1 else 0
	end
	return count
end

--- Calls `work` on a stack that is then dropped, so that only what it returns is held.
local function apart(work: () -> any): { any }
	local kept, ended = {}, false
	task.spawn(function()
		kept[1] = work()
		ended = true
	end)
	while not ended do
		task.wait()
	end
	return kept
end

local serial = 0

--- A buffer that holds 21, and has lost its name to a later one.
local function unnamed(): ComputeBuffer
	serial += 1
	local options = { type = "f32", len = 1, readback = true }
	local result = shader:createBuffer(`held{serial}_`, options)
	shader:createBuffer(`held{serial}_`, options):destroy()
	result:write({ 21 })
	return result
end

local function isLastListed(): boolean
	return listed(`held{serial}_`) == 1
end

local sink = floats({ 0 })
local function same(it: any)
	return it
end

-- Each holds a buffer, and gives what shows the number in it, and what lets go of it.
type Holder = { hold: (ComputeBuffer) -> any, show: (any) -> any, release: ((any) -> ())? }
local function halfOfSink(): { number }
	sink:clear()
	task.wait()
	return { read(sink)[1] / 2 }
end
local HOLDERS: { [string]: Holder } = {
	["a handle"] = { hold = same, show = read },
	["a view"] = {
		hold = function(it)
			return it:as("u32"):as("f32")
		end,
		show = read,
	},
	["whole()"] = {
		hold = function(it)
			return it:whole()
		end,
		show = read,
	},
	["a job"] = {
		hold = function(it)
			return jobs.register({
				executor = { kind = "compute", shader = shader, buffers = { it, sink }, workgroups = 1 },
			})
		end,
		show = halfOfSink,
		release = function(job)
			job:cancel()
		end,
	},
	["a pass"] = {
		hold = function(it)
			return renderer.addPass({ shader = shader, bind = { src = it, dst = sink }, workgroups = 1 })
		end,
		show = halfOfSink,
		release = function(pass)
			pass:remove()
		end,
	},
	["a run that reused it"] = {
		hold = function(it)
			return shader
				:program()
				:variant()
				:run({ n = 1, inputs = { src = floats({ 10.5 }) }, outputs = { dst = it } })
		end,
		show = function(run)
			return abi.read(run.outputs.dst)
		end,
	},
}
for name, holder in HOLDERS do
	Kit.case(`{name} holds a buffer`, function()
		local kept = apart(function()
			return holder.hold(unnamed())
		end)
		assert(isLastListed(), "it was freed")
		local shown = apart(function()
			return holder.show(kept[1])
		end)
		expect.equal(shown[1], { 21 })
		if holder.release then
			holder.release(kept[1])
		else
			kept[1] = nil
		end
		assert(not isLastListed(), "it was kept")
	end)
end

Kit.case("a readback and a call that waits for a compile get their data", function()
	local slow = Kit.shader("slow", "bindings: [{ name: src, access: read }, { name: dst }]", "dst[0] = src[0];")
	local kept = apart(function()
		local dst = unnamed()
		dst:clear()
		slow:dispatch({ buffers = { unnamed(), dst }, workgroups = 1 })
		return dst:read()
	end)
	collect()
	expect.equal(kept[1]:wait():result(), { 21 })
	kept[1] = nil
	assert(not isLastListed(), "it was kept")
end)

Kit.underEveryCall("a call that has run holds nothing", function(call)
	apart(function()
		call(double, unnamed(), sink)
	end)
	expect.equal(read(sink), { 42 })
	assert(not isLastListed(), "it was kept")
end)

Kit.case("a key that was read keeps its buffer until it is destroyed", function()
	for _, through in { same, HOLDERS["a view"].hold } do
		local key = apart(function()
			return through(unnamed()).key
		end)[1]
		assert(isLastListed(), "it was freed")
		expect.equal(compute.readBuffer(key):wait():result(), { 21 })
		compute.destroyBuffer(key)
		assert(not isLastListed(), "it was kept")
	end
end)

Kit.case("listings keep nothing", function()
	local kept = apart(function()
		local data = unnamed()
		Kit.call("dispatch")(double, data, sink)
		read(sink)
		local memory, diagnosis = compute.memoryReport(), compute.diagnose(data)
		return { compute.observe(), compute.resources(shader), shader:status(), tostring(data), memory, diagnosis }
	end)
	assert(not isLastListed() and kept[1], "it was kept")
end)

Kit.case("destroy frees at once, whoever holds the buffer", function()
	local data = unnamed()
	local view, before = data:as("u32"), data:read()
	data:destroy()
	task.wait()
	expect.equal({ view:alive(), compute.diagnose(data).exists, before:wait():result() }, { false, false, { 21 } })
end)

Kit.case("of the resources made under one name, the one that the name finds stays", function()
	apart(function()
		for index = 1, 4 do
			shader:createBuffer("many_buffers", { type = "f32", len = 1, readback = true }):write({ index })
			substrate.createBuffer({ name = "many_loose", type = "f32", len = 1, readback = true }):write({ index })
			shader:createStorageTexture2D("many_targets", ONE)
			shader:createTextureHistory("many_pairs", ONE)
			shader:createTexture3D("many_volumes", { width = 1, height = 1, depth = 1, format = "r32f" })
			shader:createSampler("many_samplers")
			local size: TextureOptions = { width = index, height = 1, format = "r32f" }
			shader:copyBufferToTexture("many_images", Kit.buffer("f32", index), size)
		end
	end)
	for _, name in { "buffers", "loose", "targets", "pairs", "volumes", "samplers", "images" } do
		expect.equal({ name, listed(`many_{name}`) }, { name, 1 })
	end
	expect.equal(read(shader:buffer("many_buffers")), { 4 })
	expect.equal(compute.readBuffer("many_loose"):wait():result(), { 1 })
end)

Kit.case("a texture's or a sampler's key keeps it", function()
	apart(function()
		for _ = 1, 3 do
			assert(shader:createStorageTexture2D("keyed", ONE).key and shader:createSampler("keyed").key, "keys")
		end
	end)
	expect.equal(listed("::keyed#"), 6)
end)

Kit.case("runs, algorithms and tables leave nothing to pile up", function()
	local function work()
		local run = shader:program():variant():run({ n = 2, inputs = { src = floats({ 1, 2 }) } })
		local kept = algorithms.compact(run.outputs.dst, { where = "v > 2.0" })
		algorithms.sort(kept)
		local column = abi.table({ algorithms.scan(kept) }):column(0)
		expect.equal({ abi.read(algorithms.reduce(kept)), read(column)[1] }, { { 4 }, 4 })
	end
	apart(work)
	local before = listed("")
	for _ = 1, 10 do
		apart(work)
	end
	assert(listed("") <= before, `{before} resources have become {listed("")}`)
end)

Kit.case("an output holds its counter, and a counter outlives its output", function()
	local kept = apart(function()
		local input = floats({ 1, 2, 3 })
		local outputs = {}
		for least = 0, 2 do
			table.insert(outputs, algorithms.compact(input, { where = `v > {least}.0` }))
		end
		return { outputs[1].buffer, outputs[2].counter }
	end)[1]
	collect()
	expect.equal({ abi.read(kept[1]), read(kept[2]) }, { { 1, 2, 3 }, { 2 } })
end)

Kit.case("a mesh goes with its last handle and object", function()
	local before = listed("::vertices")
	local function meshes(): number
		return listed("::vertices") - before
	end
	local kept = apart(Kit.triangle)
	expect.equal(meshes(), 1)
	apart(function()
		kept[1] = renderer.scene.add({ mesh = kept[1] })
	end)
	expect.equal(meshes(), 1)
	apart(function()
		expect.equal(kept[1].mesh.vertexCount, 3)
		kept[1]:remove()
		kept[1] = nil
	end)
	expect.equal(meshes(), 0)

	local onMesh = double(true)
	kept = apart(function()
		local bind = { src = floats({ 21 }), dst = sink, mesh = Kit.triangle() }
		return renderer.addPass({ shader = onMesh, bind = bind, workgroups = 1 })
	end)
	expect.equal({ meshes(), halfOfSink() }, { 1, { 21 } })
	kept[1]:remove()
	expect.equal(meshes(), 0)

	kept = apart(function()
		return Kit.triangle().vertices
	end)
	expect.equal({ meshes(), kept[1]:alive() }, { 1, true })
	kept[1] = nil
	expect.equal(meshes(), 0)

	local guid = apart(function()
		return Kit.triangle(3).guid
	end)[1]
	expect.equal({ meshes(), renderer.mesh.bounds(guid).max[2] }, { 1, 3 })

	apart(function()
		renderer.scene.add({ mesh = Kit.triangle(5) })
	end)
	expect.equal({ meshes(), (renderer.scene.bounds() :: Bounds).max[2] }, { 2, 5 })
end)

Kit.case("the environment needs no handle of its texture", function()
	local sky = Kit.shader(
		"sky",
		"bindings: [{ name: sky, kind: textureCubeArray }, { name: smp, kind: sampler }, { name: found }]",
		"found[0] = textureSampleLevel(sky, smp, vec3(1.0), 0, 0.0).r;"
	)
	apart(function()
		local picture = sky:createStorageTexture2D("picture", ONE)
		sky:createStorageTexture2D("picture", ONE)
		picture:write({ 21 })
		renderer.setEnvironment(picture)
	end)
	collect()
	local bind = { sky = "@scene.environment", smp = sky:createSampler("smp"), found = sink }
	renderer.addPass({ shader = sky, bind = bind, workgroups = 1, once = true })
	task.wait()
	expect.equal(read(sink), { 21 })
end)

Kit.case("a texture asset stays resident under its guid", function()
	local guid = apart(function()
		local picture = shader:createStorageTexture2D("picture", ONE)
		picture:save("resident.exr")
		local resident = asset.resolve("resident", "texture")
		resident:handle()
		return resident.guid
	end)[1]
	collect()
	expect.equal(compute.diagnose(guid).reason, "resident")
end)

Kit.case("a job and a pass go on without their own handles", function()
	local ofJob, ofPass = floats({ 0 }), floats({ 0 })
	apart(function()
		local function counts(): ComputeBuffer
			return shader:createBuffer("counts", { type = "u32", len = 3, usage = { "indirect" } })
		end
		local workgroups = { indirect = counts() }
		workgroups.indirect:write({ 1, 1, 1 })
		counts()
		jobs.register({
			executor = { kind = "compute", shader = shader, buffers = { unnamed(), ofJob }, workgroups = workgroups },
		})
		renderer.addPass({ shader = shader, bind = { src = unnamed(), dst = ofPass }, workgroups = 1 })
	end)
	collect()
	ofJob:clear()
	ofPass:clear()
	task.wait()
	expect.equal({ read(ofJob), read(ofPass) }, { { 42 }, { 42 } })
end)

Kit.finish()
