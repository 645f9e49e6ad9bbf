--!strict
-- Moves the lanterns, and has the engine draw the beads that they light.

type Engine = {
	--- In seconds.
	time: number,
	--- The window's width over its height. The view is 2 high, around the origin.
	aspect: number,
	beads: ComputeBuffer,
	glow: ComputeTexture,
	spawn: (work: () -> ()) -> (),
	--- Yields until the next frame.
	wait: () -> (),
	--- Draws in this frame, from the buffers with these keys.
	draw: (sprites: string, arguments: string) -> (),
}

local engine: Engine = ...

local LANTERNS = 3

local cull = asset.resolve("cull", "computeShader")
local glow = asset.resolve("glow", "computeShader")
local lanterns = glow:createBuffer("lanterns", { type = "vec4", len = LANTERNS })
local sprites = cull:createBuffer("sprites", { type = "Sprite", len = engine.beads.len, usage = { "vertex" } })
local arguments = cull:createBuffer("arguments", { type = "u32", len = 4, usage = { "indirect" } })

local function moveLanterns()
	for index = 1, LANTERNS do
		local x = 1.1 * math.sin((0.17 + 0.06 * index) * engine.time + 2.1 * index)
		local y = 0.5 * math.sin((0.41 - 0.05 * index) * engine.time + 4.4 * index)
		lanterns:write({ x, y, 0.3 + 0.05 * index, 0 }, index - 1)
	end
end

local function paintGlow()
	glow:launch({ lanterns = lanterns, glow = engine.glow, aspect = engine.aspect }, { over = engine.glow })
end

local function drawBeads()
	arguments:clear()
	cull:launch(
		{ lanterns = lanterns, beads = engine.beads, sprites = sprites, arguments = arguments, aspect = engine.aspect },
		{ over = engine.beads }
	)
	engine.draw(sprites.key, arguments.key)
end

local function everyFrame(step: () -> ())
	engine.spawn(function()
		while true do
			step()
			engine.wait()
		end
	end)
end

everyFrame(moveLanterns)
everyFrame(paintGlow)
everyFrame(drawBeads)
