--!strict
local expect = (require("@builtin::modules.expect") :: Expect).equal
local shader = asset.resolve("rigs", "computeShader")

local rigs = shader:createBuffer("rigs", { type = "Rig", len = 2, usage = { "readback" } })
local tips = shader:createBuffer("tips", { type = "vec3", len = 2, usage = { "readback" } })
expect({ rigs.type, rigs.bytes, tips.bytes }, { "Rig", 160, 32 })
expect(compute.programState(shader), "absent")

local first = {
	root = vector.create(100, 200, 300),
	flags = 7,
	tint = { 0.25, 0.5, 0.75, 1 },
	turn = { 0, 1, -1, 0 },
	bones = { { id = 1, uv = { 1, 2 } }, { id = 2, uv = { 3, 4 } } },
}
rigs:write({ first })
rigs:write({ root = { 1, 2, 3 }, turn = { { 2, 0 }, { 0, 2 } }, bones = { {}, { uv = vector.create(5, 6, 0) } } }, 1)
shader:dispatch({ buffers = { rigs, tips }, workgroups = 2 })

expect(tips:read():wait():result(), { 96, 203, 301, 11, 14, 3 })
local back = rigs:read():wait():result()
first.bones[1].id = -7
expect(back[1], first)
expect({ back[2].flags, back[2].tint, back[2].turn }, { 0, { 0, 0, 0, 0 }, { 2, 0, 0, 2 } })

rigs:write({ back[2], back[1] })
expect(rigs:read(1):wait():result(), { first })
