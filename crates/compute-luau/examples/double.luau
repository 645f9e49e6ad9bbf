--!strict
local double = asset.resolve("@builtin::shaders.compute_double", "computeShader")
local data = double:createBuffer("data", { type = "f32", len = 4, readback = true })
data:write({ 1, 2, 3, 4 })
double:launch({ data = data })
print(table.concat(data:read():wait():result() :: { number }, " "))
