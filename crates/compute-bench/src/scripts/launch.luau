--!strict
-- Each frame, COUNT launches or dispatches that add 1 to one of the buffers b0 to b99. The tables
-- are built at every call, as authors write them.

local name, mode, countText = ...
local count = assert(tonumber(countText))
local shader = asset.resolve(name, "computeShader")
local buffers: { ComputeBuffer } = {}
for index = 1, 200 do
	buffers[index] = assert(shader:buffer(`b{index - 1}`))
end

local calls: { [string]: (src: ComputeBuffer, dst: ComputeBuffer) -> () } = {
	["bump launch"] = function(_, data)
		shader:launch({ data = data })
	end,
	["bump dispatch"] = function(_, data)
		shader:dispatch({ buffers = { data }, workgroups = { 1 } })
	end,
	["bump_by launch"] = function(_, data)
		shader:launch({ data = data, amount = 1 })
	end,
	["bump_by dispatch"] = function(_, data)
		shader:dispatch({ buffers = { data }, workgroups = { 1 }, params = { amount = 1 } })
	end,
	["accumulate launch"] = function(src, dst)
		shader:launch({ src = src, dst = dst })
	end,
	["accumulate dispatch"] = function(src, dst)
		shader:dispatch({ buffers = { src, dst }, workgroups = { 1 } })
	end,
	["accumulate allocate"] = function(src)
		shader:launch({ src = shader:launch({ src = src }).dst })
	end,
}
local call = calls[`{name} {mode}`]

while true do
	task.wait()
	for i = 0, count - 1 do
		call(buffers[i % 100 + 101], buffers[i % 100 + 1])
	end
end
