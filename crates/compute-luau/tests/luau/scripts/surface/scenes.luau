--!strict
-- Runs in an empty folder, which is its asset root.
local expect = (require("@builtin::modules.expect") :: Expect).equal
local raises = (require("@builtin::modules.expect") :: Expect).raises
local shaderOf = require("./shader_of")

local function at(x: number, y: number): { number }
	return { 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, x, y, 0, 1 }
end

local corners = buffer.create(36)
for index, number in { -1, 0, -1, 0, 0, 1, 1, 0, -1 } do
	buffer.writef32(corners, index * 4 - 4, number)
end
vfs.write("sails.bin", corners)
vfs.write(
	"sails.gltf",
	[[{ "asset": { "version": "2.0" }, "scenes": [{ "nodes": [0] }],
	"nodes": [{ "name": "low", "mesh": 0, "children": [1] }, { "name": "high", "mesh": 0, "translation": [4, 2, 0] }],
	"meshes": [{ "primitives": [{ "attributes": { "POSITION": 0 }, "material": 0 }] }],
	"materials": [{ "pbrMetallicRoughness": { "baseColorFactor": [0.25, 0, 0, 1] } }],
	"accessors": [{ "bufferView": 0, "componentType": 5126, "count": 3, "type": "VEC3", "min": [-1, 0, -1], "max": [1, 0, 1] }],
	"bufferViews": [{ "buffer": 0, "byteLength": 36 }], "buffers": [{ "uri": "sails.bin", "byteLength": 36 }] }]]
)

-- Looks down at x = 0, 4 and 8, and stores each hit's height, object and redness.
local look = shaderOf(
	"look",
	"bindings: [{ name: scene, kind: acceleration_structure }, { name: seen, element: vec3f }]",
	[[let hit = zeroTraceClosest(vec3(4.0 * f32(i), 8.0, 0.0), vec3(0.0, -1.0, 0.0), 0.0, 99.0);
	let red = zeroMaterial(zeroHitSurface(hit).material).base_color.r;
	seen_set(i, select(vec3(-1.0), vec3(8.0 - hit.t, f32(hit.instance), red), hit.hit));]]
)
local seen = look:createBuffer("seen", { type = "vec3", len = 3, readback = true })
local function see(): { number }?
	task.wait()
	return seen:read():wait():result()
end

local whole = asset.resolve("sails", "mesh")
assert(rawequal(asset.resolve(whole.guid, "mesh"), whole))
expect({ whole.triangleCount, renderer.mesh.bounds(whole).max, asset.list("mesh") }, { 2, { 5, 2, 1 }, { "sails" } })
expect({ renderer.scene.bounds(), renderer.raytraceCapability() }, { nil, "software" })

local raise = shaderOf(
	"raise",
	"bindings: [{ name: mesh, kind: vertices }]",
	"zeroSetVertexPosition(i, zeroVertexPosition(i) + vec3(0.0, 1.0, 0.0));"
)
local raising = renderer.addPass({ shader = raise, bind = { mesh = whole.guid }, workgroups = 6, once = true })
renderer.addPass({ shader = look, bind = { seen = seen }, workgroups = 3 })
raises(see, "setRaytrace(true)")
assert(string.find(look:status()[1].lastError or "", "setRaytrace(true)", 1, true))

renderer.setRaytrace(true)
local nodes = renderer.scene.load("sails")
expect({ nodes[1].name, nodes[2].name, nodes[2].slot, nodes[2].material }, { "low", "high", 1, 0 })
expect(see(), { 0, 0, 0.25, 2, 1, 0.25, -1, -1, -1 })

local both = renderer.scene.add({ mesh = whole, transform = at(4, 0), material = { base_color = vector.one / 2 } })
nodes[2]:remove()
nodes[1]:setTransform(at(0, 5))
expect(see(), { 5, 0, 0.25, 1, 2, 0.5, 3, 2, 0.5 })
expect({ both.material, both.transform, nodes[2]:alive() }, { 1, at(4, 0), false })

raising:set({})
both:setMaterial({})
local twins = renderer.scene.load("sails", { transform = at(-4, 4) })
expect(see(), { 6, 3, 0.25, 2, 2, 1, 4, 2, 1 })
assert(twins[1].mesh == nodes[1].mesh, "loads share their meshes")
expect({ renderer.scene.bounds(), compute.failing() }, { { min = { -5, 2, -1 }, max = { 9, 6, 1 } }, {} })

whole:destroy()
expect({ both:alive(), renderer.mesh.bounds(asset.resolve("sails", "mesh")).max }, { false, { 5, 2, 1 } })

-- The environment follows its file.
local sky = shaderOf(
	"sky",
	"bindings: [{ name: sky, kind: textureCubeArray }, { name: smooth_, kind: sampler }, { name: seen, element: vec3f }]",
	"seen_set(0u, textureSampleLevel(sky, smooth_, vec3(1.0), 0, 0.0).rgb);"
)
local paint = sky:createStorageTexture2D("paint", { width = 1, height = 1, format = "rgba8" })
local function save(colour: { number }, path: string)
	paint:write(colour)
	paint:save(path)
end
save({ 1, 0, 0, 1 }, "day.png")
save({ 0, 0, 1, 1 }, "night.png")
renderer.setEnvironment(asset.resolve("day", "texture"))
local bind = { sky = "@scene.environment", smooth_ = sky:createSampler("smooth"), seen = seen }
renderer.addPass({ shader = sky, bind = bind, workgroups = 1 })
expect({ table.unpack(see() or {}, 1, 3) }, { 1, 0, 0 })
vfs.write("day.png", vfs.read("night.png"))
expect({ table.unpack(see() or {}, 1, 3) }, { 0, 0, 1 })
renderer.setEnvironment(nil)
raises(see, "nothing feeds that channel")
expect(compute.failing()[1].shader, "sky")
