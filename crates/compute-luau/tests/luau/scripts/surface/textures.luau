--!strict
local expect = (require("@builtin::modules.expect") :: Expect).equal
local gather = asset.resolve("gather", "computeShader")

local function contents(texture)
	return texture:read():wait():result()
end
local function one(format: string)
	return { width = 1, height = 1, format = format }
end

local volume = gather:createTexture3D("volume", { width = 1, height = 1, depth = 2, format = "r16f" })
local deep = gather:createTexture3D("deep", { width = 1, height = 1, depth = 1, format = "r32f", storage = true })
local target = gather:createStorageTexture2D("target", one("rgba16f"))
local other = gather:createStorageTexture2D("other", one("rgba32f"))
local pair = gather:createTextureHistory("pair", one("rgba16f"))
local sampler = gather:createSampler("smooth")
local offsets = gather:createBuffer("offsets", { size = 4 })
offsets:write({ 7 })
local image = gather:copyBufferToTexture("image", offsets, one("r32f"))
assert(rawequal(gather:copyBufferToTexture("image", offsets, one("r32f")), image), "the texture is used again")
volume:write({ 2, 4 })
other:write({ { 9, 0, 0, 0 } })
expect(
	{ volume.kind, volume.width, volume.depth, volume.format, volume.bytes, volume.guid },
	{ "texture3d", 1, 2, "r16f", 4 }
)

local function run(kinds: { string }, reads: any, writes: any, params: any?)
	gather:dispatchEx({
		resources = {
			{ kind = kinds[1], name = volume },
			{ kind = kinds[2], name = reads },
			{ kind = "sampler", name = sampler },
			{ kind = "buffer", name = "offsets" },
			{ kind = kinds[3], name = writes },
			{ kind = kinds[4], name = deep.key },
		},
		workgroups = 1,
		params = params,
	})
end

-- Every kind, in every spelling.
run({ "texture3d", "texture2d", "storage2d", "storage3d" }, image, target)
expect({ contents(target), contents(deep) }, { { 3, 7, 7, 1 }, { 10 } })
run({ "storage3d", "storage2d", "storage_2d", "texture3d" }, other, "target", { gain = 2 })
expect({ contents(target), contents(deep) }, { { 3, 9, 7, 2 }, { 24 } })
run({ "texture_3d", "texture_2d", "history_curr", "texture_3d" }, "image", pair)
expect(contents(pair), { 3, 7, 7, 1 })
run({ "texture3d", "history_prev", "storage2d", "storage3d" }, pair, target)
expect(contents(target)[2], 3)
run({ "texture3d", "history_curr", "storage_2d", "storage3d" }, "pair", target)
expect(contents(target)[2], 0)
-- The frame's end has swapped the pair, and nothing has written it since.
pair:swap()
run({ "texture3d", "history_curr", "storage2d", "storage3d" }, pair, target)
expect(contents(target)[2], 0)
expect(compute.failing(), {})

run({ "texture3d", "scene_depth", "storage2d", "storage3d" }, nil, target)
task.wait()
expect(
	string.match(compute.failing()[1].lastError or "", "^[^;]*"),
	"slot `image` names '@scene.depth', and nothing feeds that channel"
)

-- A texture of 3 by 2 keeps its 24 bytes.
local small = gather:createStorageTexture2D("small", { width = 3, height = 2, format = "rgba8" })
small:writeBytes("abcdefghijklmnopqrstuvwx")
expect(buffer.tostring(small:read():wait():resultBytes()), "abcdefghijklmnopqrstuvwx")
expect(contents(small)[24], string.byte("x") / 255)
small:clear()
expect(small:read():wait():resultU32(), table.create(6, 0))

local rows = {}
for _, row in compute.resources(gather) do
	rows[row.owner.name] = { row.kind, row.bytes, row.extent, row.format }
end
expect(rows.volume, { "texture3d", 4, { 1, 1, 2 }, "r16f" })
expect({ rows.pair, rows.smooth }, { { "history", 16, { 1, 1, 1 }, "rgba16f" }, { "sampler", 0 } })
expect({ rows.image[1], rows.small[1], rows.small[2] }, { "texture2d", "storage2d", 24 })

sampler:destroy()
pair:destroy()
task.wait()
expect({ sampler:alive(), pair:alive(), small:alive() }, { false, false, true })
expect({ compute.diagnose(pair).reason, compute.diagnose(small).reason }, { "nameUnused", "resident" })
