--!strict
local abi = require("@builtin::modules.compute_abi") :: ComputeAbi
local algorithms = require("@builtin::modules.compute_algorithms") :: ComputeAlgorithms
local expect = (require("@builtin::modules.expect") :: Expect).equal
local filled = require("../../../../../../fixtures/scripts/filled")

local data = filled({ 3, -1, 0.5, 4, -1 })
expect(algorithms.reduce(data):read():wait():result(), { 5.5 })
local least = algorithms.reduce(data, { op = "min" })
expect(abi.read(least), { -1 })
assert(rawequal(algorithms.reduce(data, { op = "max", out = least }), least), "`out` is the result")
expect(abi.read(least), { 4 })
expect(abi.read(algorithms.scan(data)), { 3, 2, 2.5, 6.5, 5.5 })
expect(abi.read(algorithms.scan(data, { op = "max", exclusive = true })), { -math.huge, 3, 3, 3, 4 })

-- The count of what is kept goes with it, through every algorithm and into a run.
local kept = algorithms.compact(data, { where = "v > 0.0" })
expect({ abi.read(kept.buffer), abi.count(kept) }, { { 3, 0.5, 4 }, 3, 3 })
algorithms.sort(kept, { descending = true })
expect({ abi.read(algorithms.scan(kept)), abi.read(algorithms.reduce(kept)) }, { { 4, 7, 7.5 }, { 7.5 } })
local above = asset.resolve("above", "computeShader"):program():variant()
expect(abi.count(above:run({ n = kept, inputs = { src = kept }, params = { floor = 1 } }).outputs.hits), 2)
algorithms.compact(data, { flags = filled({ 0, 7, 0, 0, 1 }, "i32"), out = kept })
expect(abi.read(kept), { -1, -1 })

local order = filled({ 0, 1, 2, 3, 4 }, "u32")
expect(select("#", algorithms.sort(data, { values = order })), 0)
expect({ abi.read(data), abi.read(order) }, { { -1, -1, 0.5, 3, 4 }, { 1, 4, 2, 0, 3 } })
expect(compute.failing(), {})

local api: any = algorithms
local function refused(call: any, ...: any)
	local ok, message = pcall(call, ...)
	assert(not ok, "the call was accepted")
	print((string.gsub(message, "'[^' ]*::", "'")))
end
refused(api.reduce, { 1, 2 })
refused(api.reduce, data, { op = "sum" })
refused(api.reduce, data, { out = data })
refused(api.reduce, data, { out = order })
refused(api.reduce, filled({ 1, 2 }, "vec2"))
refused(api.scan, data, { out = least })
refused(api.scan, data, { exclusiv = true })
refused(api.compact, data)
refused(api.compact, data, { where = "true", flags = order })
refused(api.compact, data, { flags = least })
refused(api.compact, data, { where = "v > limit" })
refused(api.compact, order, { where = "v > 0.5" })
refused(api.compact, data, { where = "v" })
refused(api.compact, data, { where = "true); } fn other() { let a = (1" })
refused(api.compact, order, { where = "subgroupAdd(v) > 0u" })
refused(api.sort, data, { values = kept })
refused(api.sort, data, { values = data })
refused(api.sort, data, { values = least })
least:destroy()
refused(api.sort, least)
