--!strict
local abi = require("@builtin::modules.compute_abi") :: ComputeAbi
local expect = (require("@builtin::modules.expect") :: Expect).equal
local filled = require("./filled")

local stretch = asset.resolve("stretch", "computeShader"):program():variant()
local above = asset.resolve("above", "computeShader"):program():variant()

local factors = filled({ 2, -1 }, "i32")
local hits = above:run({ n = 3, inputs = { src = filled({ 0, 8, 0 }) } }).outputs.hits
local cols = abi.table({
	{ type = "vec3", values = { vector.create(1, 2, 3), 4, 5, 6 } },
	{ buffer = factors },
	{ "u32", { 7, 8, 4294967295 } },
	{ "i32", factors },
	{ type = "f32", buffer = hits },
	factors,
})
factors:write({ 0, 0 })

stretch:run({ n = 2, inputs = { cols = cols } })
local before = cols:column(0)
expect(abi.read(cols:column(2)), { 7, 8, 4294967295 })
expect({ abi.read(cols:column(3)), abi.read(cols:column(5)) }, { { 2, -1 }, { 2, -1 } })
expect(abi.read(cols:column(4))[1], 8)

cols:update(0, { 1, 1, 1, 2, 2, 2 })
cols:update(1, filled({ 3, 5 }, "i32"))
stretch:run({
	n = 2,
	inputs = {
		cols = function()
			return cols
		end,
	},
})
expect(cols:column(0):read():wait():result(), { 3, 3, 3, 10, 10, 10 })

-- A column's copy is its own.
cols:destroy()
expect(abi.read(before), { 2, 4, 6, -4, -5, -6 })
