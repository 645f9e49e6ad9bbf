--!strict
local expect = (require("@builtin::modules.expect") :: Expect).equal
local affine = asset.resolve("affine", "computeShader")
local data = affine:createBuffer("data", { size = 4, readback = true })

local function register(phase: string?, params: any)
	return jobs.register({
		phase = phase,
		executor = { kind = "compute", shader = affine, buffers = { "data" }, workgroups = 1, params = params },
	})
end

-- Each appends a digit, so the number spells the order: phases, and registration within a phase.
affine:setParam("scale", 10)
local all = {
	register("late", { shift = 4 }),
	register("main", { shift = 2 }),
	register(nil, { shift = 3 }),
	register("early", { shift = 1 }),
}
affine:dispatch({ buffers = { data }, workgroups = 1, params = { shift = 9 } })
task.wait()
local first = data:read()
all[1]:cancel()
all[3]:cancel()
all[3]:cancel()
task.wait()
all[2]:cancel()
all[4]:cancel()
expect({ first:wait():result(), data:read():wait():result() }, { { 91234 }, { 9123412 } })

-- A name follows the newest buffer, and params that the job leaves out follow setParam.
local job = jobs.register({
	executor = {
		kind = "compute",
		shader = "affine",
		resources = { { kind = "buffer", name = "data" } },
		workgroups = 1,
	},
})
local newer = affine:createBuffer("data", { size = 4, readback = true })
for digit = 1, 5 do
	affine:setParam("shift", digit)
	task.wait()
end
job:cancel()
expect(newer:read():wait():result(), { 12345 })
expect({ affine:status()[2].dispatches, profiler.gpuFrame() }, { 5, {} })

-- Left running: the run still ends.
register("main", nil)
