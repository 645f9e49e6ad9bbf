--!strict
-- Each algorithm at a small size, and at the least sizes that take its other steps.

local Kit = require("./kit")
local abi = require("@builtin::modules.compute_abi") :: ComputeAbi
local algorithms = require("@builtin::modules.compute_algorithms") :: ComputeAlgorithms
local expect = (require("@builtin::modules.expect") :: Expect).equal

for _, len in { 700, 20000, 140000 } do
	local values: { number } = table.create(len)
	local sums: { number }, odd: { number }, bins = {}, {}, table.create(4, 0)
	for i = 1, len do
		local value = i * 7919 % 1000
		values[i] = value
		sums[i] = (sums[i - 1] or 0) + value
		bins[value // 250 + 1] += 1
		if value % 2 == 1 then
			table.insert(odd, value)
		end
	end
	local buffer = Kit.buffer("u32", len, values)

	Kit.case(`reduce of {len}`, function()
		expect(abi.read(algorithms.reduce(buffer)), { sums[len] })
	end)
	Kit.case(`scan of {len}`, function()
		expect(abi.read(algorithms.scan(buffer)), sums)
	end)
	Kit.case(`compact of {len}`, function()
		expect(abi.read(algorithms.compact(buffer, { where = "v % 2u == 1u" })), odd)
	end)
	Kit.case(`histogram of {len}`, function()
		expect(abi.read(algorithms.histogram(buffer, { bins = 4, range = { 0, 1000 } })), bins)
	end)
	Kit.case(`sort of {len}`, function()
		algorithms.sort(buffer)
		table.sort(values)
		expect(Kit.read(buffer), values)
	end)
end

Kit.finish()
