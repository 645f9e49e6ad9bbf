--!strict
local abi = require("@builtin::modules.compute_abi") :: ComputeAbi
local expect = (require("@builtin::modules.expect") :: Expect).equal
local filled = require("./filled")

local blend = asset.resolve("blend", "computeShader"):program()
local plain, summed = blend:variant(), blend:variant({ specialize = { EXTRA = true } })
local base, extra = filled({ 1, 2 }), filled({ 10, 20 })

-- Left out, before the variant is compiled.
expect(abi.read(plain:run({ n = 2, inputs = { base = base } }).outputs.dst), { 1, 2 })
expect(plain:usage().bindings.extra, { used = false, read = false, written = false })
expect(plain:usage().params, {})

local calls = {}
local options: RunOptions
local function slowly(name: string, made: ComputeBuffer): () -> ComputeBuffer
	return function()
		table.insert(calls, name)
		task.wait()
		options.n = 1
		return made
	end
end
local inputs: { [string]: RunInput } = { extra = slowly("extra", extra), base = slowly("base", base) }

options = { n = 2, inputs = inputs }
expect({ abi.read(summed:run(options).outputs.dst), calls }, { { 11, 22 }, { "base", "extra" } })
expect(summed:usage().bindings.extra, { used = true, read = true, written = false })

table.clear(calls)
options = { n = 2, inputs = inputs }
expect({ abi.read(plain:run(options).outputs.dst), calls }, { { 1, 2 }, { "base" } })
expect({ type(inputs.base), type(inputs.extra) }, { "function", "function" })

-- An error in the function reaches the caller as it was raised.
local raised = {}
local ok, caught = pcall(summed.run, summed, {
	n = 2,
	inputs = {
		base = base,
		extra = function(): ComputeBuffer
			error(raised)
		end,
	},
})
assert(not ok and rawequal(caught, raised), "the error is the function's own")
