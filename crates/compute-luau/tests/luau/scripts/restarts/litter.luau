--!strict
-- Makes one of everything, keeps each in some way, and prints how often it has started.
local fill = asset.resolve("fill")
local kept = persist("kept", function()
	return fill:createBuffer("kept", { type = "f32", len = 1, readback = true })
end)
fill:launch({ data = kept }, { entry = "add" })

local keys: { string } = {}
local named = fill:createBuffer("named", { type = "f32", len = 1024 })
table.insert(keys, substrate.createBuffer({ name = "unowned", type = "f32", len = 1024 }).key)
table.insert(keys, fill:launch({}, { over = 8 }).data.key)
table.insert(keys, fill:createTextureHistory("pair", { width = 8, height = 8, format = "r32f" }).key)
table.insert(keys, fill:createSampler("sampler").key)
local sky = substrate.createTexture({ name = "sky", width = 8, height = 4, format = "rgba16f" })
view.show(sky)
renderer.setEnvironment(sky)
renderer.setCamera({ position = { 0, 0, 1 }, target = { 0, 0, 0 }, fov = 40, width = 8, height = 8 })
local mesh = renderer.mesh.create({ positions = { 0, 0, 0, 1, 0, 0, 0, 1, 0 } })
table.insert(keys, mesh.guid)
renderer.scene.add({ mesh = mesh })
renderer.setRaytrace(true)
jobs.register({ executor = { shader = fill, args = { data = named }, over = 1 } })
renderer.addPass({ shader = fill, args = { data = named }, over = 1 })
task.spawn(function()
	coroutine.yield(keys, table.create(10_000, 0))
end)

print(kept:read():wait():result()[1])
