--!strict
-- Views, regions and copies of textures.
local expect = require("@builtin::modules.expect") :: Expect
local Kit = require("./kit")

local entry, read = Kit.entry, Kit.read

local function texture(options: any): ComputeTexture
	options.format = options.format or "r32f"
	return substrate.createTexture(options)
end

local function counting(count: number, from: number?): { number }
	local numbers = {}
	for index = 1, count do
		numbers[index] = (from or 0) + index
	end
	return numbers
end

local function raises(part: string, call: (...any) -> ...any, ...: any)
	local arguments = table.pack(...)
	expect.raises(function()
		call(table.unpack(arguments, 1, arguments.n))
	end, part)
end

local YAML = "bindings: [{ name: src, kind: texture2d }, { name: dst, kind: storage2d, format: r32f }]"
local double =
	Kit.files("double", YAML, entry("main", "8, 8", "textureStore(dst, id.xy, 2.0 * textureLoad(src, id.xy, 0));"))

Kit.case("each level and layer is written, read, copied and cleared by itself", function()
	local levels = texture({ width = 5, height = 4, layers = 3, mips = "all" })
	expect.equal({ levels.mips, levels.layers, levels.bytes }, { 3, 3, 4 * 3 * (20 + 4 + 1) })
	expect.equal(
		{ levels:mip(1).width, levels:mip(1).height, levels:mip(1).depth, levels:layer(1).mips },
		{ 2, 2, 3, 3 }
	)
	assert(
		levels:mip(1):layer(2) == levels:layer(2):mip(1) and levels:mip(1) ~= levels:mip(2),
		"one value for each view"
	)
	levels:write(counting(60))
	levels:mip(1):write(counting(12, 100))
	levels:layer(1):mip(2):write({ 7 })
	expect.equal({ read(levels:layer(1)), read(levels:layer(2):mip(1)) }, { counting(20, 20), counting(4, 108) })
	levels:layer(0):copyFrom(levels:layer(1))
	levels:layer(1):clear()
	expect.equal({ read(levels:layer(0)), read(levels:mip(2)) }, { counting(20, 20), { 7, 0, 0 } })
	expect.equal(read(levels:mip(1)), { 105, 106, 107, 108, 0, 0, 0, 0, 109, 110, 111, 112 })
	levels:clear()
	expect.equal(read(levels:mip(2)), { 0, 0, 0 })
	task.wait()
	expect.equal(compute.diagnose(levels).resource.mips, 3)
end)

Kit.case("a region is written and read in place", function()
	local flat = texture({ width = 4, height = 3, format = "r8u" })
	flat:write({ 1, 2, 3, 4 }, { x = 1, y = 1, width = 2, height = 2 })
	flat:writeBytes("\9", { x = 3, y = 2 })
	expect.equal(read(flat), { 0, 0, 0, 0, 0, 1, 2, 0, 0, 3, 4, 9 })
	expect.equal(flat:read({ x = 2, y = 1, width = 2, height = 2 }):wait():result(), { 2, 0, 4, 9 })
	local volume = texture({ width = 4, height = 4, depth = 4, mips = 2 })
	volume:mip(1):write(counting(8))
	expect.equal(volume:mip(1):read({ x = 1, z = 1 }):wait():result(), { 6, 8 })
end)

Kit.case("a buffer fills any view, also one whose rows need padding", function()
	local levels = texture({ width = 10, height = 80, layers = 2, mips = 3 })
	for _, view in { levels:mip(1):layer(1), levels, levels:mip(2):layer(0) } do
		local numbers = counting(view.width * view.height * view.depth)
		view:copyFrom(Kit.floats(numbers))
		expect.equal(read(view), numbers)
	end
end)

Kit.case("one launch reads a view and writes another", function()
	local levels = texture({ width = 4, height = 2, layers = 2, mips = 2 })
	levels:layer(0):write(counting(8))
	double:launch({ src = levels:layer(0), dst = levels:layer(1) })
	double:launch({ src = levels:layer(1):mip(0), dst = levels:layer(1):mip(1) }, { over = levels:layer(1):mip(1) })
	expect.equal({ read(levels:layer(1)), read(levels:mip(1)) }, { { 2, 4, 6, 8, 10, 12, 14, 16 }, { 0, 0, 4, 8 } })
	-- The same level in both slots reads a copy.
	double:launch({ src = levels:layer(1):mip(1), dst = levels:layer(1):mip(1) })
	expect.equal(read(levels:mip(1)), { 0, 0, 8, 16 })
end)

Kit.case("the views of a history pair take turns with it", function()
	local pair = double:createTextureHistory("pair", { width = 2, height = 2, format = "r32f", mips = 2 })
	pair:write({ 1, 2, 3, 4 })
	pair:generateMips()
	for _ = 1, 3 do
		double:launch({ src = pair.previous:mip(1), dst = pair.current:mip(1) })
		pair:swap()
	end
	expect.equal(read(pair:mip(1)), { 20 })
	-- Beside a level that it writes, a launch reads the current side.
	local other = double:createTextureHistory("other", { width = 2, height = 2, format = "r32f", mips = 2 })
	other:mip(1):write({ 1 })
	double:launch({ src = other:mip(1), dst = other:mip(1) })
	double:launch({ src = other:mip(1), dst = other }, { over = 1 })
	expect.equal(read(other)[1], 4)
	double:launch({ src = pair, dst = pair })
	pair:generateMips()
	local copy = texture({ width = 2, height = 2, mips = 2 })
	copy:copyFrom(pair)
	expect.equal({ read(copy), read(copy:mip(1)) }, { { 2, 4, 6, 8 }, { 5 } })
end)

Kit.case("a failure in a view marks its texture, and what is made from that", function()
	local broken = Kit.files("broken", YAML, entry("main", "1", "oops"))
	local levels, sound = texture({ width = 2, height = 2, mips = 2 }), texture({ width = 2, height = 2 })
	broken:launch({ src = sound, dst = levels:mip(1) }, { over = 1 })
	double:launch({ src = sound, dst = levels:mip(0) })
	levels:write({ 1, 2, 3, 4 })
	local copy = texture({ width = 1, height = 1 })
	copy:copyFrom(levels:mip(1))
	raises("oops", read, copy)
	raises("nothing was saved", levels.save, levels:mip(1), "level.png")
	levels:clear()
	levels:mip(1):save("level.png")
end)

Kit.case("a mark ends once every level and layer that it reached is written anew", function()
	local broken = asset.resolve("broken", "computeShader")
	local sound = texture({ width = 2, height = 2, format = "r32f" })
	for mips = 1, 2 do
		local levels = texture({ width = 2, height = 2, layers = 2, mips = mips })
		broken:launch({ src = sound, dst = levels:layer(1) })
		levels:generateMips()
		raises("oops", read, levels)
		raises("nothing was saved", levels.save, levels, "all.png")
		double:launch({ src = sound, dst = levels:layer(0) })
		levels:layer(1):write({ 1 }, { width = 1, height = 1 })
		raises("nothing was saved", levels.save, levels, "all.png")
		double:launch({ src = sound, dst = levels:layer(1) })
		if levels.mips > 1 then
			raises("nothing was saved", levels.save, levels, "all.png")
			levels:generateMips()
		end
		levels:save("all.png")
	end
end)

Kit.case("a view keeps its texture alive", function()
	local view = texture({ width = 2, height = 2, mips = 2 }):mip(1)
	view:write({ 3 })
	for _ = 1, 40 do
		texture({ width = 1024, height = 1024 })
		task.wait()
	end
	expect.equal(read(view), { 3 })
	assert(compute.observe().totals.bytes < 100 * 2 ^ 20, "unnamed textures are freed")
end)

Kit.case("what is out of range raises with the real size", function()
	local levels = texture({ width = 8, height = 4, layers = 2, mips = 3 })
	raises("is 8x4x2 with 3 mip levels", levels.mip, levels, 3)
	raises("is 4x2x2 with 2 layers", levels.layer, levels:mip(1), 2)
	raises("is 4x2x2, so it has no region with width 3 from x = 2", levels.read, levels:mip(1), { x = 2, width = 3 })
	raises("no region with height 0 from y = 4", levels.write, levels, {}, { y = 4 })
	raises("with no layers", levels.layer, texture({ width = 2, height = 2, depth = 2 }), 0)
	raises("one size and one format", levels.copyFrom, levels, levels:mip(1))
	raises("has from 1 to 4 mip levels, not 5", texture, { width = 8, height = 4, mips = 5 })
	local depths = texture({ width = 2, height = 256, layers = 256, format = "depth16" })
	raises("fill each layer by itself", depths.copyFrom, depths, Kit.buffer("u32", 65536))
	raises("no integers", renderer.setEnvironment, texture({ width = 2, height = 2, format = "r32u" }))
	raises("square", texture, { width = 8, height = 4, cube = true })
	raises("only one of", texture, { width = 4, height = 4, cube = true, layers = 2 })
	raises("is a 2-layer array of r32f", double.launch, double, { src = levels, dst = levels:layer(0) })
end)

Kit.finish()
