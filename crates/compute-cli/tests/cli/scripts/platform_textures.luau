--!strict
-- A texture's way from a shader to a file, and back to another shader.

local Kit = require("./kit")
local expect = (require("@builtin::modules.expect") :: Expect).equal

local draw = Kit.files(
	"draw",
	"bindings:\n  - { name: picture, kind: storage2d, format: rgba8 }\n",
	Kit.entry("main", "8, 8", "textureStore(picture, id.xy, vec4f(vec2f(id.xy), 0, 1));")
)
local picture = draw:createStorageTexture2D("picture", { width = 2, height = 2, format = "rgba8" })
draw:launch({ picture = picture })
picture:save("my pictures/corners.png")

local sample = Kit.files(
	"sample",
	"bindings:\n  - { name: source, kind: texture2d }\n  - { name: smooth_, kind: sampler }\n"
		.. "  - { name: seen, element: vec4<f32> }\n",
	Kit.entry("main", "1", "seen[i] = round(4 * textureSampleLevel(source, smooth_, vec2(0.25 + 0.25 * f32(i)), 0));")
)
local seen = Kit.buffer("vec4", 3)
sample:launch({ source = asset.resolve("corners", "texture"), seen = seen }, { over = 3 })
expect(Kit.read(seen), { 0, 0, 0, 4, 2, 2, 0, 4, 4, 4, 0, 4 })

Kit.finish()
