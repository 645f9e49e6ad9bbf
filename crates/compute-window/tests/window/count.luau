--!strict
-- Culls by a different lantern in each of several frames, and reads each frame's draw arguments back.

local engine: any = ...

local cull = asset.resolve("cull", "computeShader")
local lantern = cull:createBuffer("lantern", { type = "vec4", len = 1 })
local sprites = cull:createBuffer("sprites", { type = "Sprite", len = engine.beads.len, usage = { "vertex" } })
local arguments = cull:createBuffer("arguments", { type = "u32", len = 4, usage = { "indirect", "readback" } })

local readbacks = {}
for frame = 1, 10 do
	-- Bead i is 0.027 * sqrt(i + 0.5) from the middle, so this reaches exactly 100 more each frame.
	lantern:write({ 0, 0, 0.027 * math.sqrt(100 * frame), 0 })
	arguments:clear()
	local args = { lanterns = lantern, beads = engine.beads, sprites = sprites, arguments = arguments }
	cull:launch(args, { over = engine.beads })
	readbacks[frame] = arguments:read()
	engine.draw(sprites.key, arguments.key)
	engine.wait()
end

for frame, readback in readbacks do
	local words = table.concat(readback:wait():result() :: { any }, " ")
	assert(words == `4 {100 * frame} 0 0`, `frame {frame} drew with {words}`)
end
