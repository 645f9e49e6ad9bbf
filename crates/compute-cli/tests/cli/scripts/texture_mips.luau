--!strict
-- Mip levels, against averages on the CPU.
local expect = require("@builtin::modules.expect") :: Expect
local Kit = require("./kit")

local entry, read = Kit.entry, Kit.read

local function texture(options: any): ComputeTexture
	options.format = options.format or "r32f"
	return substrate.createTexture(options)
end

-- Along one axis, how much of the new texel `to` the old texel `from` covers.
local function share(from: number, old: number, to: number, new: number): number
	return math.max(0, math.min((from + 1) / old, (to + 1) / new) - math.max(from / old, to / new)) * new
end

local function shrink(values: { number }, old: ComputeTexture, new: ComputeTexture): { number }
	local made = {}
	for at = 0, new.width * new.height * new.depth - 1 do
		local x, y, z, sum = at % new.width, at // new.width % new.height, at // (new.width * new.height), 0
		for k = z * old.depth // new.depth, math.ceil((z + 1) * old.depth / new.depth) - 1 do
			for j = 2 * y, math.min(2 * y + 2, old.height - 1) do
				for i = 2 * x, math.min(2 * x + 2, old.width - 1) do
					local area = share(i, old.width, x, new.width) * share(j, old.height, y, new.height)
					sum += values[(k * old.height + j) * old.width + i + 1] * area * share(k, old.depth, z, new.depth)
				end
			end
		end
		made[at + 1] = sum
	end
	return made
end

Kit.case("odd and even sides, layers, cubes and volumes", function()
	local shapes: { any } = {
		{ width = 7, height = 5 },
		{ width = 1, height = 9 },
		{ width = 96, height = 80 },
		{ width = 64, height = 2, layers = 3 },
		{ width = 12, height = 12, cube = true },
		{ width = 6, height = 3, depth = 11 },
		{ width = 8, height = 8, depth = 2 },
	}
	for _, shape in shapes do
		for format, tolerance in { r32f = 1e-5, r8 = 3 / 255 } do
			shape.format, shape.mips = format, "all"
			local levels = texture(shape)
			local values = {}
			for at = 1, levels.width * levels.height * levels.depth do
				values[at] = (at * at * 31 + at * 7) % 256 / 255
			end
			levels:write(values)
			levels:generateMips()
			for mip = 1, levels.mips - 1 do
				values = shrink(values, levels:mip(mip - 1), levels:mip(mip))
				expect.near(read(levels:mip(mip)), values, tolerance)
			end
		end
	end
end)

Kit.case("one layer's levels are made alone", function()
	local levels = texture({ width = 2, height = 2, layers = 2, mips = 2 })
	levels:write({ 1, 1, 1, 1, 2, 4, 6, 8 })
	levels:layer(1):generateMips()
	expect.equal(read(levels:mip(1)), { 0, 5 })
end)

local sample = Kit.files(
	"sample",
	"bindings: [{ name: image, kind: texture2d }, { name: smp, kind: sampler }, { name: seen, count: 1 }]\nparams: [{ name: lod }]",
	entry("main", "1", "seen[0] = textureSampleLevel(image, smp, vec2f(0.25), params.lod).r;")
)

local function sampled(image: ComputeTexture, lod: number, smp: ComputeSampler?): number
	return read(sample:launch({ image = image, smp = smp, lod = lod }, { over = 1 }).seen)[1]
end

Kit.case("a sampler blends levels as its mipFilter says", function()
	local levels = texture({ width = 2, height = 2, mips = 2, format = "rgba16f" })
	levels:mip(1):write({ 1, 1, 1, 1 })
	expect.near(sampled(levels, 0.5), 0.5, 0.01)
	expect.equal(sampled(levels, 0.75, sample:createSampler("steps", { mipFilter = "nearest" })), 1)
end)

Kit.case("an asset's other forms decode sRGB, have levels, and follow its edits", function()
	local source = texture({ width = 2, height = 2, format = "r8" })
	source:writeBytes("\128\0\255\255")
	source:save("first.png")
	source:writeBytes("\255\255\255\255")
	source:save("second.png")
	vfs.write("grey.png", vfs.read("first.png"))
	local grey = asset.resolve("grey", "texture")
	local light = grey:handle({ srgb = true, mips = true })
	assert(light == grey:handle({ srgb = true, mips = true }) and light ~= grey:handle(), "one texture for each form")
	expect.equal(grey:handle().guid, grey.guid)
	expect.near({ sampled(grey:handle(), 0), sampled(light, 0) }, { 0.502, 0.216 }, 0.004)
	expect.near({ sampled(grey:handle({ mips = true }), 1), sampled(light, 1) }, { 0.625, 0.554 }, 0.006)
	light:mip(1):save("small.png", { srgb = true })
	expect.near(read(asset.resolve("small", "texture"):handle()), read(light:mip(1)), 1e-6)
	vfs.write("grey.png", vfs.read("second.png"))
	expect.near(sampled(light, 1), 1, 1e-3)
end)

Kit.case("a TGA's fourth byte is padding only if it is neither declared nor used", function()
	for name, case in { padded = { 0, 0, 1 }, undeclared = { 0, 51, 0.2 }, clear = { 8, 0, 0 } } do
		local header = string.pack("<BBBxxxxxI2I2I2I2BB", 0, 0, 2, 0, 0, 1, 1, 32, case[1])
		vfs.write(`{name}.tga`, header .. string.char(255, 0, 0, case[2]))
		expect.near(read(asset.resolve(name, "texture"):handle()), { 0, 0, 1, case[3] }, 1e-6)
	end
end)

Kit.finish()
