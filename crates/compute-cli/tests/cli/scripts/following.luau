--!strict
-- Jobs follow an edit that moves their bindings, and a mesh follows plain writes to its vertices.
local expect = require("@builtin::modules.expect") :: Expect
local Kit = require("./kit")

local floats, read = Kit.floats, Kit.read

for _, form in { "buffers", "resources" } do
	for _, access in { "read", "read_write" } do
		Kit.case(`a job's {form} stay with their bindings, with a {access} input`, function()
			local name = `{form}_{access}`
			local SRC, DST = `\{ name: src, access: {access} }`, "{ name: dst }"
			local shader = Kit.compiled(Kit.shader(name, `bindings: [{SRC}, {DST}]`, "dst[0] = src[0] + 1.0;"))
			local src, dst = floats({ 10 }), floats({ 0 })
			local executor: any = { kind = "compute", shader = shader, workgroups = 1 }
			executor[form] = if form == "buffers"
				then { src, dst }
				else { { kind = "buffer", name = src }, { kind = "buffer", name = dst } }
			local job = jobs.register({ executor = executor })
			for _, order in { `{DST}, {SRC}`, `{SRC}, {DST}`, `{DST}, {SRC}` } do
				task.wait()
				vfs.write(`{name}.computeShader/bindings.yaml`, `bindings: [{order}]`)
				shader:usage()
				dst:clear()
				Kit.frames(2)
				expect.equal({ read(src), read(dst) }, { { 10 }, { 11 } })
			end
			job:cancel()
			expect.equal(shader:status()[1].failures, 0)
		end)
	end
end

Kit.case("a job that is registered just before the edit keeps its bindings too", function()
	local shader = Kit.shader("early", "bindings: [{ name: src }, { name: dst }]", "dst[0] = src[0] + 1.0;")
	local src, dst = floats({ 10 }), floats({ 0 })
	local job =
		jobs.register({ executor = { kind = "compute", shader = shader, buffers = { src, dst }, workgroups = 1 } })
	vfs.write("early.computeShader/bindings.yaml", "bindings: [{ name: dst }, { name: src }]")
	shader:usage()
	Kit.frames(2)
	job:cancel()
	expect.equal({ read(src), read(dst) }, { { 10 }, { 11 } })
end)

Kit.case("a job whose binding moves and whose other is renamed fails, and says why", function()
	local shader = Kit.shader("renamed", "bindings: [{ name: src }, { name: dst }]", "dst[0] += 1.0;")
	local src, dst = floats({ 10 }), floats({ 0 })
	local job = jobs.register({
		executor = { kind = "compute", shader = Kit.compiled(shader), buffers = { src, dst }, workgroups = 1 },
	})
	task.wait()
	vfs.write("renamed.computeShader/bindings.yaml", "bindings: [{ name: dst }, { name: other }]")
	shader:usage()
	Kit.frames(2)
	job:cancel()
	task.wait()
	local failing = compute.failing()
	assert(#failing == 1 and string.find(failing[1].lastError or "", "`src`", 1, true), "it names the binding")
	expect.equal(read(src), { 10 })
end)

local trace = Kit.compiled(
	Kit.shader(
		"trace",
		"bindings: [{ name: scene, kind: acceleration_structure }, { name: found }]",
		"found[0] = 8.0 - zeroTraceClosest(vec3(0.0, 8.0, 0.0), vec3(0.0, -1.0, 0.0), 0.0, 99.0).t;"
	)
)
local depth = Kit.compiled(
	Kit.shader(
		"depth",
		"bindings: [{ name: depth, kind: texture_depth }, { name: found }]",
		"found[0] = textureLoad(depth, vec2(2), 0);"
	)
)
renderer.setRaytrace(true)
renderer.setCamera({ position = { 0, 8, 0.1 }, target = { 0, 0, 0 }, fov = 4, width = 4, height = 4, near = 1 })

local function passed(shader: ComputeShader, bind: { [string]: PassResource }): number
	local found = floats({ -1 })
	bind.found = found
	renderer.addPass({ shader = shader, bind = bind, workgroups = 1, once = true })
	task.wait()
	return read(found)[1]
end

-- A vertex of the full layout has 23 words, of which the second is its height.
local WORDS = 23
local copyWords = Kit.kernel("copy_words", "dst[i] = src[i];", { src = "element: u32", dst = "element: u32" })

local function follows(write: (vertices: ComputeBuffer, raised: ComputeBuffer) -> ())
	local mesh, raised = Kit.triangle(0), Kit.triangle(2)
	local object = renderer.scene.add({ mesh = mesh })
	local ok, why = pcall(function()
		expect.near(passed(trace, {}), 0)
		local farther = passed(depth, { depth = "@scene.depth" })
		write(mesh.vertices, raised.vertices)
		expect.near(passed(trace, {}), 2)
		assert(passed(depth, { depth = "@scene.depth" }) < farther, "the depth is stale")
		while renderer.mesh.boundsSource(mesh) ~= "compute" do
			task.wait()
		end
		expect.equal({ renderer.mesh.bounds(mesh).min[2], (renderer.scene.bounds() :: Bounds).max[2] }, { 2, 2 })
	end :: any)
	object:remove()
	assert(ok, why)
end

for name, write in
	{
		writeBytes = function(vertices: ComputeBuffer, vertex: number)
			vertices:writeBytes(string.pack("<f", 2), 4 * (vertex * WORDS + 1))
		end,
		writeU32 = function(vertices: ComputeBuffer, vertex: number)
			vertices:writeU32({ 0x40000000 }, vertex * WORDS + 1)
		end,
		["a view's write"] = function(vertices: ComputeBuffer, vertex: number)
			vertices:as("f32"):write({ 2 }, vertex * WORDS + 1)
		end,
		["compute.writeBufferU32"] = function(vertices: ComputeBuffer, vertex: number)
			compute.writeBufferU32(vertices.key, { 0x40000000 }, vertex * WORDS + 1)
		end,
		copyFrom = function(vertices: ComputeBuffer, vertex: number)
			vertices:copyFrom(floats({ 2 }), { to = vertex * WORDS + 1 })
		end,
	}
do
	Kit.case(`a mesh follows {name}`, function()
		follows(function(vertices)
			for vertex = 0, 2 do
				write(vertices, vertex)
			end
		end)
	end)
end

Kit.underEveryCall("a mesh follows a shader that has its vertices as a plain buffer", function(call)
	follows(function(vertices, raised)
		call(copyWords, raised, vertices)
	end)
end)

Kit.case("a mesh that is only read as a plain buffer keeps its bounds", function()
	local mesh, copy = Kit.triangle(), Kit.buffer("u32", 3 * WORDS)
	Kit.call("dispatch")(copyWords, mesh.vertices, copy)
	read(copy)
	Kit.frames(8)
	expect.equal(renderer.mesh.boundsSource(mesh), "geometry")
end)

Kit.finish()
