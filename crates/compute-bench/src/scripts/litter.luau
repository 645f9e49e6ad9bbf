--!strict
-- On every frame, makes one of each kind of resource and destroys none. One kind is large at a time.

local abi = require("@builtin::modules.compute_abi") :: ComputeAbi
local algorithms = require("@builtin::modules.compute_algorithms") :: ComputeAlgorithms

local kindsText, framesText, bytesText = ...
local framesPerKind = assert(tonumber(framesText))
local shader = asset.resolve("bump", "computeShader")
local variant = shader:program():variant()

type Source = { len: number, buffer: ComputeBuffer, columns: ColumnTable }

local function source(len: number): Source
	local words = shader:createBuffer("source", { type = "u32", len = len, readback = true })
	words:write({ 1, 2, 3 })
	return { len = len, buffer = words, columns = abi.table({ words }) }
end

local small, large = source(256), source(assert(tonumber(bytesText)) / 4)

local kinds: { (Source) -> any } = {
	-- It comes first, so that the staging of large reads has expired by the end of a cycle.
	function(from)
		return from.buffer:read()
	end,
	function(from)
		return shader:createBuffer("buffer", { type = "u32", len = from.len })
	end,
	function(from)
		return substrate.createBuffer({ name = "buffer", type = "u32", len = from.len })
	end,
	function(from)
		return shader:createBuffer("viewed", { type = "u32", len = from.len }):as("f32"):whole()
	end,
	function(from)
		return shader:createStorageTexture2D("image", { width = 256, height = from.len / 256, format = "r32f" })
	end,
	function(from)
		return shader:createTextureHistory("pair", { width = 128, height = from.len / 256, format = "r32f" })
	end,
	function(from)
		return shader:createTexture3D("volume", { width = 256, height = from.len / 256, depth = 1, format = "r32f" })
	end,
	function(from)
		return variant:run({ n = 3, inputs = { src = from.buffer } })
	end,
	function(from)
		return abi.table({ from.buffer })
	end,
	function(from)
		return from.columns:column(0)
	end,
	function(from)
		return algorithms.scan(from.buffer)
	end,
	function(from)
		return algorithms.compact(from.buffer, { where = "v > 1u" })
	end,
}
assert(#kinds == tonumber(kindsText), "the host expects another number of kinds")

-- Its result is checked a frame later, when only the readback is left of it.
local function startSum(): Readback
	local run = variant:run({ n = small.len, inputs = { src = small.buffer } })
	return algorithms.reduce(run.outputs.dst):read()
end

local frame = 0
while true do
	local sum = startSum()
	for index, make in kinds do
		make(if index - 1 == frame // framesPerKind % #kinds then large else small)
	end
	shader:createSampler("sampler")
	renderer.mesh.create({ positions = { 0, 0, 0, 1, 0, 0, 0, 1, 0 } })
	task.wait()
	assert(assert(sum:result())[1] == small.len + 6, "the sum is wrong")
	frame += 1
end
