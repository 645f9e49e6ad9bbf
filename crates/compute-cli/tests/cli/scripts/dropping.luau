--!strict
-- Makes and drops about 1 MiB at a time in each way that there is, and prints the most that was held.
local abi = require("@builtin::modules.compute_abi") :: ComputeAbi
local algorithms = require("@builtin::modules.compute_algorithms") :: ComputeAlgorithms
local Kit = require("./kit")

local rounds = assert(tonumber(...), "give a number of rounds")
local LEN = 2 ^ 18
local SIZE: TextureOptions = { width = 512, height = 512, format = "r32f" }
local shader = Kit.shader("idle", `bindings: [\{ name: dst, count: '{LEN}' }]`, "dst[0] = 1.0;")
local input = Kit.buffer("f32", LEN)
local columns = abi.table({ input })
local positions = table.create(9 * 3000, 0)

local WAYS: { [string]: () -> any } = {
	createBuffer = function()
		return shader:createBuffer("dropped", { type = "f32", len = LEN })
	end,
	["substrate.createBuffer"] = function()
		return Kit.buffer("f32", LEN)
	end,
	createStorageTexture2D = function()
		return shader:createStorageTexture2D("dropped", SIZE)
	end,
	run = function()
		return shader:program():variant():run({ n = 1 }).outputs.dst
	end,
	scan = function()
		return algorithms.scan(input)
	end,
	table = function()
		return abi.table({ input })
	end,
	column = function()
		return columns:column(0)
	end,
	mesh = function()
		return renderer.mesh.create({ positions = positions })
	end,
}

local most = 0
for name, make in WAYS do
	Kit.case(name, function()
		-- What waits for a compile cannot be freed before it.
		make()
		compute.memoryReport()
		for _ = 1, rounds do
			make()
			task.wait()
			most = math.max(most, renderer.gpuMemory().compute)
		end
	end)
end
print(`at most {math.ceil(most / 2 ^ 20)} MiB`)
Kit.finish()
