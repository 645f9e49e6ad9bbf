--!strict
-- Runs in an empty folder, which is its asset root.
local abi = require("@builtin::modules.compute_abi") :: ComputeAbi
local expect = (require("@builtin::modules.expect") :: Expect).equal

vfs.write("value.wgsl", "const VALUE = 1.0;")
vfs.write("fill.computeShader/bindings.yaml", "bindings: [{ name: dst, count: n }]")
vfs.write(
	"fill.computeShader/shader.wgsl",
	'#include "../value.wgsl"\n@compute @workgroup_size(1)\nfn main() { dst_set(0u, VALUE); }'
)
local fill = asset.resolve("fill", "computeShader")

local function value(program: ComputeProgram): number
	return abi.read(program:variant():run({ n = 1 }).outputs.dst)[1]
end

local first = fill:program()
expect(value(first), 1)
vfs.write("unrelated.wgsl", "")
assert(rawequal(fill:program(), first), "nothing it is made of has changed")

vfs.write("value.wgsl", "const VALUE = 2.0;")
local second = fill:program()
assert(second ~= first and rawequal(fill:program(), second), "an include has")
assert(first:variant() ~= second:variant(), "each program has its own variants")
expect({ value(second), value(first) }, { 2, 1 })
