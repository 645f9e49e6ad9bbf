--!strict
-- WGSL's texture and sampler types, in complete WGSL.
local expect = require("@builtin::modules.expect") :: Expect
local Kit = require("./kit")

local entry, read = Kit.entry, Kit.read

local function texture(options: any): ComputeTexture
	options.format = options.format or "r32f"
	return substrate.createTexture(options)
end

local made = 0

-- A shader whose variables are in several groups, with gaps between their numbers.
local function complete(declarations: { string }, statements: string): ComputeShader
	local text = "// @domain: compute\n@group(0) @binding(2) var<storage, read_write> seen: array<f32>;\n"
	for index, declaration in declarations do
		text ..= `@group({index % 3 + 1}) @binding({3 * index}) var {declaration};\n`
	end
	made += 1
	vfs.write(`kind{made}.shader`, text .. entry("main", "1", statements))
	return asset.resolve(`kind{made}`, "computeShader")
end

local function gives(declarations: { string }, value: string, args: { [string]: any }): number
	args.seen = Kit.floats({ -1 })
	complete(declarations, `seen[0] = f32({value});`):launch(args, { over = 1 })
	return read(args.seen)[1]
end

-- A texture of two texels a row, whose texels count from 1, divided by `scale`.
local function numbered(shape: { [string]: any }, format: string, scale: number?): ComputeTexture
	local options: any = table.clone(shape)
	options.width, options.height, options.format = 2, shape.height or 2, format
	local result, values = texture(options), {}
	for at = 1, 2 * result.height * result.depth do
		values[at] = at / (scale or 1)
	end
	result:write(values)
	return result
end

-- Each dimension's shape, the coordinates of a texel, and that texel's number.
local LOADED: { [string]: any } = {
	["1d"] = { { dimension = "1d", height = 1 }, "1", 2 },
	["2d"] = { {}, "vec2(0, 1)", 3 },
	["2d_array"] = { { layers = 3 }, "vec2(1, 0), 2", 10 },
	["3d"] = { { depth = 3 }, "vec3(1, 1, 1)", 8 },
}
local SCALARS = { f32 = "r32float", u32 = "r32uint", i32 = "r32sint" }

Kit.case("sampled and storage textures of each dimension and scalar", function()
	for dimension, case in LOADED do
		local shape, at, number = table.unpack(case)
		for scalar, format in SCALARS do
			local t = numbered(shape, format)
			expect.equal(gives({ `t: texture_{dimension}<{scalar}>` }, `textureLoad(t, {at}, 0).x`, { t = t }), number)
			local function storage(access: string): { string }
				return { `t: texture_storage_{dimension}<{format}, {access}>` }
			end
			complete(storage("read_write"), `textureStore(t, {at}, 3 * textureLoad(t, {at}));`):launch(
				{ t = t },
				{ over = 1 }
			)
			expect.equal(gives(storage("read"), `textureLoad(t, {at}).x`, { t = t }), 3 * number)
			complete(storage("write"), `textureStore(t, {at}, vec4<{scalar}>(7));`):launch({ t = t }, { over = 1 })
			expect.equal(read(t)[number], 7)
		end
	end
end)

local owner = complete({}, "")
local nearest = owner:createSampler("nearest", { filter = "nearest" })

Kit.case("cubes and arrays of them", function()
	-- This looks at the first texel of -y, which is the fourth face.
	local towards = "vec3f(-0.5, -1.0, 0.5)"
	local cube, cubes = numbered({ cube = true }, "r16f"), numbered({ cube = 2 }, "r16f")
	expect.equal(
		gives(
			{ "t: texture_cube<f32>", "s: sampler" },
			`textureSampleLevel(t, s, {towards}, 0.0).x`,
			{ t = cube, s = nearest }
		),
		13
	)
	local array = { "t: texture_cube_array<f32>", "s: sampler" }
	expect.equal(gives(array, `textureSampleLevel(t, s, {towards}, 1, 0.0).x`, { t = cubes, s = nearest }), 37)
	expect.equal(gives({ "t: texture_2d_array<f32>" }, "textureLoad(t, vec2(0), 3, 0).x", { t = cube }), 13)
	local whole = { t = numbered({ cube = true }, "r8u"), s = nearest }
	local gathered = "dot(textureGather(0, t, s, vec3f(0.0, -1.0, 0.0)), vec4u(1))"
	expect.equal(gives({ "t: texture_cube<u32>", "s: sampler" }, gathered, whole), 13 + 14 + 15 + 16)
end)

Kit.case("depth textures and comparison samplers", function()
	local less = owner:createSampler("less", { filter = "nearest", compare = "less" })
	local places: { [string]: any } = {
		["2d"] = { {}, "vec2f(0.25, 0.75)", 3 },
		["2d_array"] = { { layers = 2 }, "vec2f(0.25, 0.75), 1", 7 },
		cube = { { cube = true }, "vec3f(-0.5, -1.0, 0.5)", 13 },
		cube_array = { { cube = 2 }, "vec3f(-0.5, -1.0, 0.5), 1", 37 },
	}
	for dimension, case in places do
		local shape, at, number = table.unpack(case)
		local t, depth = numbered(shape, "depth16", 64), number / 64
		local function compared(reference: number): string
			return `textureSampleCompareLevel(t, s, {at}, {reference})`
		end
		local both = `10.0 * {compared(depth - 0.005)} + {compared(depth + 0.005)}`
		expect.equal(gives({ `t: texture_depth_{dimension}`, "s: sampler_comparison" }, both, { t = t, s = less }), 10)
	end
	local plain = complete({ "t: texture_depth_2d" }, "seen[0] = textureLoad(t, vec2(1, 1), 0);")
	local seen = Kit.floats({ 0 })
	local resources: any =
		{ { kind = "buffer", name = seen }, { kind = "texture2d", name = numbered({}, "depth16", 8) } }
	plain:dispatchEx({ resources = resources, workgroups = 1 })
	expect.near(read(seen)[1], 0.5, 1e-4)
	expect.raises(function()
		gives(
			{ "t: texture_depth_2d", "s: sampler_comparison" },
			"textureSampleCompareLevel(t, s, vec2f(), 0.0)",
			{ t = numbered({}, "depth16", 8), s = nearest }
		)
	end, "a sampler that has a `compare`")
end)

Kit.case("what cannot be bound is refused by name, and only if it is used", function()
	local refused = {
		["texture_multisampled_2d<f32>"] = "a multisampled texture",
		texture_depth_multisampled_2d = "a multisampled texture",
		texture_external = "an external texture",
		["texture_storage_2d<r8unorm, write>"] = "texture-formats-tier1",
		["texture_storage_2d<bgra8unorm, write>"] = "bgra8unorm-storage",
		["texture_storage_2d<rgba8unorm, read_write>"] = "texture-formats-tier2",
	}
	for declared, feature in refused do
		expect.equal(gives({ `t: {declared}` }, "4", {}), 4)
		expect.raises(function()
			gives({ `t: {declared}` }, "textureDimensions(t).x", {})
		end, feature)
	end
end)

Kit.finish()
