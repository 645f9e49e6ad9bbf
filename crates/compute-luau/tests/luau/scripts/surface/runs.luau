--!strict
local abi = require("@builtin::modules.compute_abi") :: ComputeAbi
local expect = (require("@builtin::modules.expect") :: Expect).equal
local filled = require("./filled")

local fold = asset.resolve("fold", "computeShader"):program()
local above = asset.resolve("above", "computeShader"):program():variant()

local function sorted(output: RunOutput | ComputeBuffer): { number }
	local values = abi.read(output)
	table.sort(values)
	return values
end

-- A flat vec3, over more than one workgroup.
local numbers, plusOne = {}, {}
for index = 1, 70 * 3 do
	numbers[index], plusOne[index] = index, index + 1
end
local points = filled(numbers, "vec3", 70)
local run = fold:variant({ specialize = { T = "vec3<f32>" } }):run({ n = 70, inputs = { src = points } })
expect(abi.read(run.outputs.dst.buffer), plusOne)
expect({ run.outputs.dst.buffer.bytes, run.outputs.dst.counter == nil }, { 70 * 12, true })
assert(run.outputs == run.outputs, "the outputs are one table")
run:destroy()
expect({ run.outputs.dst.buffer:alive(), points:alive() }, { false, true })

-- Strings, numbers and booleans choose.
local src = filled({ 1, 5, 9 })
local chosen = fold:variant({ specialize = { FOLD = "min", TIMES = 2, NEGATE = true, BODY = 4.5 } })
expect(abi.read(chosen:run({ n = 3, inputs = { src = src } }).outputs.dst), { -2, -9, -9 })
assert(string.find(chosen:wgsl(), "T%(%s*4%.5%s*%)"), "the text is in")
assert(fold:variant() == fold:variant({ specialize = { T = "f32" } }), "equal choices are one variant")
assert(chosen ~= fold:variant() and chosen.name ~= fold:variant().name, "other choices are another")

-- A reused output is the caller's: the same handle, which outlives the run.
local reused = filled({ 0, 0, 0, 7 })
run = fold:variant():run({ n = 3, inputs = { src = src }, outputs = { dst = reused } })
assert(run.outputs.dst.buffer == reused, "the handle is the one given")
run:destroy()
expect(abi.read(reused), { 2, 6, 10, 7 })

-- A chain over a count on the GPU is queued without a yield, even before its compile ends.
local many = filled(table.move(numbers, 1, 64, 1, {}))
local chain = task.spawn(function()
	local hits = above:run({ n = 64, inputs = { src = many }, params = { floor = 60 } }).outputs.hits
	local moved = fold:variant({ specialize = { BODY = "100.0" } }):run({ n = hits, inputs = { src = hits } })
	run = above:run({ n = hits.buffer, inputs = { src = moved.outputs.dst }, params = { floor = 161 } })
end)
expect(coroutine.status(chain), "dead")
expect(sorted(run.outputs.hits), { 162, 163, 164 })
expect({ abi.count(run.outputs.hits.buffer) }, { 3, 3 })

-- 64 appends into room for 4.
local full = above:run({ n = 64, inputs = { src = many }, params = { room = 4 } }).outputs.hits
expect({ abi.count(full) }, { 4, 64 })
expect(#abi.read(full), 4)
local draw = filled({ 9, 9, 9 }, "u32")
abi.writeCount(full, draw, 1)
expect(abi.read(draw), { 9, 4, 9 })

-- A run starts from zero, unless it keeps.
local hits = above:run({ n = 3, inputs = { src = src }, params = { floor = 2 } }).outputs.hits
above:run({ n = 3, inputs = { src = src }, params = { floor = 6 }, outputs = { hits = hits }, keep = { hits = true } })
expect(sorted(hits), { 5, 9, 9 })
local byHand = { buffer = hits.buffer, counter = hits.counter }
above:run({ n = 1, inputs = { src = src }, outputs = { hits = byHand }, keep = { hits = false } })
expect({ sorted(hits), (hits.counter :: ComputeBuffer):read():wait():result() }, { { 1 }, { 1 } })

local none = above:run({ n = 0, inputs = { src = src } }).outputs.hits
expect({ abi.read(none), { abi.count(none) } }, { {}, { 0, 0 } })
