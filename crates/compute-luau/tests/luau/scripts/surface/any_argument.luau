--!strict
-- Calls everything with every pair of awkward values. A call may raise; nothing may panic.
local shader = asset.resolve("rigs", "computeShader")
local data = shader:createBuffer("data", { type = "vec3", len = 3, usage = { "readback", "indirect" } })
local rigs = shader:createBuffer("rigs", { type = "Rig", len = 1, readback = true })
local read = data:read()
local pair = shader:createTextureHistory("pair", { width = 1, height = 1, format = "rgba8" })
local abi: any = require("@builtin::modules.compute_abi")
local algorithms: any = require("@builtin::modules.compute_algorithms")
local program = asset.resolve("above", "computeShader"):program()
local floats = shader:createBuffer("floats", { type = "f32", len = 1 })
local variant, cols = program:variant(), abi.table({ floats })

local mesh = renderer.mesh.create({ positions = { 0, 0, 0, 1, 0, 0, 0, 1, 0 } })
local object, pass = renderer.scene.add({ mesh = mesh }), renderer.addPass({ shader = shader, workgroups = 1 })

local cyclic = {}
cyclic[1], cyclic.bones, cyclic.buffers = cyclic, cyclic, cyclic
local values: { any } = { 0, 1, -1, 0.5, 0 / 0, math.huge, 2 ^ 32, 2 ^ 53, 2 ^ 64, "", "rigs", "\255\0", true, print }
for _, value in { vector.one, buffer.create(3), shader, data, rigs, read, pair, mesh, {}, cyclic, newproxy() } do
	table.insert(values, value)
end
for _, value in table.clone(values) do
	table.insert(values, { value, value, value })
	table.insert(values, { buffers = { rigs, value }, workgroups = { indirect = data, offset = value } })
	table.insert(values, { buffers = { rigs, data }, workgroups = value, params = { x = value } })
	table.insert(values, { type = "vec3", len = value })
	table.insert(values, { width = value, height = 1, format = "r32f" })
	table.insert(values, { resources = { { kind = "history_prev", name = value }, value }, workgroups = 1 })
	table.insert(values, { from = value, len = value })
	table.insert(values, { root = value, bones = { value, value } })
end

local calls = 0
local function try(call: any, ...: any)
	calls += 1
	pcall(call, ...)
end

for _, first in values do
	for _, module in { compute, asset, substrate, renderer, jobs, profiler, { vfs.read, vfs.contentVersion } } do
		for _, call in module do
			try(call, first)
		end
	end
	try(read.result, first)
	try(renderer.mesh.create, { positions = first })
	try(renderer.mesh.create, { positions = { first, first, first }, indices = first, uvs = first })
	try(renderer.mesh.bounds, first)
	try(renderer.scene.add, { mesh = mesh, material = { base_color = first } })
	try(renderer.scene.load, first, first)
	try(renderer.setCamera, { position = first, target = vector.zero, fov = 60, width = 1, height = 1 })
	try(object.setTransform, object, first)
	try(pass.set, pass, { bind = { rigs = first, other = data }, workgroups = 1 })
	try(pass.set, pass, { workgroups = first })
	try(shader.dispatchOnVertices, shader, { model = mesh, buffers = first, workgroups = 1 })
	try(program.variant, program, { specialize = first })
	try(variant.run, variant, first)
	try(variant.run, variant, { n = 1, inputs = { src = first } })
	try(variant.run, variant, { n = 1, inputs = { src = floats }, outputs = { hits = first }, keep = { hits = true } })
	try(abi.count, first)
	for _, algorithm in algorithms do
		try(algorithm, first)
		try(algorithm, floats, first)
		try(algorithm, floats, { out = first })
	end
	try(algorithms.compact, floats, { where = first })
	try(abi.writeCount, floats, data, first)
	try(abi.table, { first })
	try(abi.table, { { "vec3", first } })
	try(cols.update, cols, 0, first)
	try(cols.column, cols, first)
	try(shader.dispatch, shader, first)
	try(shader.createBuffer, shader, "made", first)
	try(shader.dispatchEx, shader, first)
	try(shader.createTextureHistory, shader, "made", first)
	try(shader.copyBufferToTexture, shader, "made", data, first)
	try(pair.write, pair, first)
	try(pair.writeBytes, pair, first)
	try(pair.save, first, first)
	try(data.copyFrom, data, data, first)
	try(data.as, data, first)
	try(data.as, data, "vec3", first)
	try(rigs.as, rigs, "vec3", { stride = first })
	try(data.whole, first)
	for index = 1, 12 do
		local second = values[index]
		try(shader.setParam, shader, first, second)
		for _, method in { "write", "writeU32", "writeBytes", "read", "copyFrom" } do
			try(data[method], data, first, second)
			try(rigs[method], rigs, first, second)
		end
	end
	task.wait()
end

pass:remove()
data:write({ 1, 2, 3, 4, 5, 6, 7, 8, 9 })
assert(data:read(0, 1):wait():result()[3] == 3, "the runtime still works")
print(calls)
