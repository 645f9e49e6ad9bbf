--!strict
-- Runs the shader that `compute new scale` writes, a built-in one, and an algorithm.

local algorithms = require("@builtin::modules.compute_algorithms") :: ComputeAlgorithms

local scale = asset.resolve("scale", "computeShader")
local double = asset.resolve("@builtin::shaders.compute_double", "computeShader")

local data = scale:createBuffer("data", { type = "f32", len = 4, readback = true })

local function show(step: string)
	local values = data:read():wait():result() :: { number }
	print(step, table.concat(values, " "))
end

data:write({ 3, 1, 4, 2 })
scale:launch({ data = data, scale = 10 })
show("scaled")
double:launch({ data = data })
show("doubled")
algorithms.sort(data)
show("sorted")
