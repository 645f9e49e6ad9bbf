--!strict
local double = asset.resolve("@builtin::shaders.compute_double", "computeShader")
local data = double:createBuffer("data", { type = "f32", len = 4, usage = { "readback" } })
data:write({ 1, 2, 3, 4 })
double:dispatch({ buffers = { data }, workgroups = 1 })
print(table.concat(data:read():wait():result() :: { number }, " "))
