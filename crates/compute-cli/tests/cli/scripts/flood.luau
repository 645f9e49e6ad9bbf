--!strict
-- Does the one thing that its argument names without end, and without waiting for a frame.

local shader = asset.resolve("a", "computeShader")
local kernel = asset.resolve("kernel", "computeShader")
local data = shader:createBuffer("data", { size = 4, readback = true })
local large = shader:createBuffer("large", { size = 2 ^ 26, readback = true })
local source = shader:getSource()
local megabyte = string.rep(" ", 2 ^ 20)
local longName = string.rep("n", 2000)
local manyParams: { [string]: number } = {}
for index = 1, 500 do
	manyParams[longName .. index] = 1
end
local call: DispatchOptions = { buffers = { data }, workgroups = 1 }

local floods: { [string]: (number) -> ...unknown } = {
	dispatches = function()
		return shader:dispatch(call)
	end,
	wideDispatches = function()
		return shader:dispatch({ buffers = table.create(1e6, data) :: { any }, workgroups = 1 })
	end,
	longKeys = function()
		return shader:dispatch({ buffers = { megabyte }, workgroups = 1 })
	end,
	longParams = function()
		return shader:dispatch({ workgroups = 1, params = { [megabyte] = 1 } })
	end,
	largeDispatches = function()
		return shader:dispatch({ buffers = { data }, workgroups = 1, params = manyParams })
	end,
	reads = function()
		return large:read()
	end,
	shortLivedBuffers = function()
		return shader:createBuffer("brief", { size = 2 ^ 24 }):destroy()
	end,
	compiles = function()
		shader:release()
		return shader:dispatch(call)
	end,
	edits = function(round)
		-- Too long to compile, which must not make it free to keep.
		return compute.registerShader(`edit {round}`, string.rep(megabyte, 16) .. source)
	end,
	variants = function(round)
		return kernel:program():variant({ specialize = { VALUE = round } })
	end,
	longVariants = function()
		return kernel:program():variant({ specialize = { VALUE = string.rep(megabyte, 64) } })
	end,
	jobs = function()
		local buffers: { any } = table.create(100, longName)
		return jobs.register({ executor = { kind = "compute", shader = shader, buffers = buffers, workgroups = 1 } })
	end,
	passes = function()
		return renderer.addPass({ shader = shader, params = manyParams, workgroups = 1 })
	end,
	reports = function(round)
		if round < 2000 then
			shader:createBuffer("row", { size = 4 })
		end
		return (coroutine.wrap(compute.memoryReport) :: () -> ())()
	end,
	memory = function(round)
		return task.delay(1, print, buffer.create(2 ^ 24 + round))
	end,
}

local flood = floods[... :: string]
for round = 1, math.huge do
	flood(round)
end
