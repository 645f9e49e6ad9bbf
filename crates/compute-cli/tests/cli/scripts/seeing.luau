--!strict
-- What counts as seeing a failure, and the failures that are known late. Every one is seen in the end.
local abi = require("@builtin::modules.compute_abi") :: ComputeAbi
local algorithms = require("@builtin::modules.compute_algorithms") :: ComputeAlgorithms
local expect = require("@builtin::modules.expect") :: Expect
local Kit = require("./kit")

local floats, read, dispatch = Kit.floats, Kit.read, Kit.call("dispatch")
local double = Kit.kernel("double", "dst[i] = 2.0 * src[i];")
local typo = Kit.kernel("typo", "dst[i] = scr[i];")
local TYPO = "unknown identifier `scr`"
local bystander = Kit.kernel("bystander", "")(false)

local function raises(resource: any, part: string): string
	return expect.raises(function()
		read(resource)
	end, part)
end

for name, see in
	{
		status = function(shader: ComputeShader)
			shader:status()
		end,
		["compute.failing"] = function()
			compute.failing()
		end,
		["compute.programState"] = function(shader: ComputeShader)
			compute.programState(shader.identity)
		end,
	}
do
	Kit.underEveryCall(`{name} sees a failure and what followed from it`, function(call, kind)
		local dst, later = floats({ 7 }), floats({ 0 })
		local shader = call(typo, floats({ 1 }), dst)
		dispatch(double, dst, later)
		local arrived = later:read():wait()
		see(shader)
		expect.equal(arrived:result(), { if Kit.fillsOutputs(kind) then 0 else 14 })
	end)
end

Kit.case("the error of usage() sees a failed compile's dispatches", function()
	local dst = floats({ 7 })
	local shader = dispatch(typo, floats({ 1 }), dst)
	task.wait()
	expect.raises(function()
		shader:usage()
	end, TYPO)
	expect.equal(read(dst), { 7 })
end)

Kit.underEveryCall("looking is not seeing", function(call)
	local dst = floats({ 7 })
	local shader = call(typo, floats({ 1 }), dst)
	local later = floats({ 0 })
	dispatch(double, dst, later)
	local arrived = later:read():wait()
	assert(arrived:ready() and compute.isReadbackReady(arrived), "it has arrived")
	expect.equal({ arrived:state(), compute.readbackState(arrived) }, { "ready", "ready" })
	assert(not string.find(tostring(arrived) .. tostring(dst) .. tostring(shader), TYPO, 1, true), "no reason")
	local direct = dst:read()
	Kit.frames(2)
	direct:ready()
	compute.observe()
	compute.resources(shader)
	compute.diagnose(dst)
	compute.memoryReport()
	compute.messages()
	vfs.read("/zero/runtime/compute")
	profiler.gpuFrame()
	bystander:status()
	compute.programState(bystander)
	expect.raises(function()
		arrived:result()
	end, TYPO)
end)

Kit.case("asking before a dispatch has failed does not see it", function()
	local dst = floats({ 7 })
	local shader = dispatch(typo, floats({ 1 }), dst)
	shader:status()
	compute.failing()
	raises(dst, TYPO)
end)

for name, drain in
	{
		result = function(it: Readback)
			return it:result()
		end,
		resultU32 = function(it: Readback)
			return it:resultU32()
		end,
		resultBytes = function(it: Readback)
			return it:resultBytes()
		end,
		["resultBytes into a buffer"] = function(it: Readback)
			return it:resultBytes(buffer.create(8), 4)
		end,
		getReadbackResult = compute.getReadbackResult,
		getReadbackResultU32 = compute.getReadbackResultU32,
		getReadbackResultBytes = compute.getReadbackResultBytes,
	} :: { [string]: (Readback) -> any }
do
	Kit.case(`{name} raises once, and then gives the data`, function()
		local dst = floats({ 7 })
		dispatch(typo, floats({ 1 }), dst)
		local arrived = compute.readBuffer(dst.key):wait()
		expect.raises(function()
			drain(arrived)
		end, TYPO)
		assert(drain(arrived) ~= nil and arrived:state() == "drained", "the data was lost")
	end)
	Kit.case(`{name} of an output that was never filled raises every time`, function()
		local dst = floats({ 7 })
		Kit.call("run")(typo, floats({ 1 }), dst)
		local refused = dst:read()
		while refused:state() == "pending" do
			task.wait()
		end
		for _ = 1, 2 do
			expect.raises(function()
				drain(refused)
			end, TYPO)
		end
	end)
end

Kit.case("a record that has recovered is seen by status, and not by compute.failing", function()
	local src, dst = floats({ 1 }), floats({ 0 })
	for _, isSeen in { false, true } do
		double(false):dispatch({ buffers = { src, dst }, workgroups = 0 })
		dispatch(double, src, dst)
		local arrived = dst:read():wait()
		compute.failing()
		if isSeen then
			double(false):status()
		end
		expect.equal((pcall(arrived.result, arrived)), isSeen)
	end
end)

-- Late failures.

local APPENDS = "determinism: float_order\nbindings:\n"
	.. "  - { name: src, access: read }\n"
	.. "  - { name: kept, capacity: '2', append: true, overflow: %s }\n"
local keep = Kit.compiled(Kit.shader("keep", string.format(APPENDS, "fail"), "kept_append(src[0]);"))
local spill = Kit.compiled(Kit.shader("spill", string.format(APPENDS, "drop"), "kept_append(src[0]);"))

local function appended(shader: ComputeShader, n: number): RunOutput
	return shader:program():variant():run({ n = n, inputs = { src = floats({ 3 }) } }).outputs.kept
end

local function pastTheLimit(dst: ComputeBuffer)
	local counts = substrate.createBuffer({ name = "huge", type = "u32", len = 3, usage = { "indirect" } })
	counts:write({ 1, 2 ^ 32 - 1, 1 })
	double(false):dispatch({ buffers = { floats({ 1, 1 }), dst }, workgroups = { indirect = counts } })
end

Kit.underEveryCall("an indirect count past the limit reaches the work queued behind it", function(call)
	local first, second = floats({ 3, 3 }), floats({ 0, 0 })
	pastTheLimit(first)
	call(double, first, second)
	first:clear()
	expect.equal(read(first), { 0, 0 })
	raises(second, "4294967295")
	expect.equal(read(second), { 6, 6 })
end)

Kit.underEveryCall("an overflow reaches the work queued behind it", function(call)
	local dst, unrelated = floats({ 0, 0 }), floats({ 0 })
	local kept = appended(keep, 5)
	call(double, kept.buffer, dst)
	call(double, floats({ 1 }), unrelated)
	kept.buffer:destroy()
	expect.equal(read(unrelated), { 2 })
	local message = raises(dst, "`kept`")
	assert(string.find(message, "keep.computeShader/bindings.yaml:4", 1, true), message)
	expect.equal(read(dst), { 6, 6 })
end)

Kit.case("a dispatch, a job and a pass overflow too", function()
	for _, kind in { "dispatch", "job", "pass" } do
		for _, n in { 2, 3 } do
			local src, kept, counter = floats({ 3 }), floats({ 0, 0 }), Kit.buffer("u32", 1)
			local buffers = { src, kept, counter }
			if kind == "dispatch" then
				keep:dispatch({ buffers = buffers, workgroups = n })
			elseif kind == "job" then
				local job =
					jobs.register({ executor = { kind = "compute", shader = keep, buffers = buffers, workgroups = n } })
				task.wait()
				job:cancel()
			else
				local bind = { src = src, kept = kept, kept_count = counter }
				renderer.addPass({ shader = keep, bind = bind, workgroups = n, once = true })
				task.wait()
			end
			if n > 2 then
				raises(kept, "`kept`")
			end
			expect.equal({ read(kept), read(counter) }, { { 3, 3 }, { n } })
		end
	end
end)

Kit.case("a sum over an output that overflowed raises, until count has told of it", function()
	expect.raises(function()
		abi.read(algorithms.reduce(appended(keep, 5)))
	end, "`kept`")
	local kept = appended(keep, 5)
	local sum = algorithms.reduce(kept)
	expect.equal({ abi.count(kept) }, { 2, 5 })
	expect.equal({ abi.read(kept), abi.read(sum) }, { { 3, 3 }, { 6 } })
end)

Kit.case("an overflow is told, although its counter is reset in the same frame", function()
	local kept, copy = appended(keep, 5), floats({ 0, 0 })
	copy:copyFrom(kept.buffer)
	keep:program():variant():run({ n = 1, inputs = { src = floats({ 4 }) }, outputs = { kept = kept } })
	expect.equal(abi.read(kept), { 4 })
	raises(copy, "`kept`")
end)

Kit.case("an output that goes on from its count overflows once it is full", function()
	local kept = appended(keep, 1)
	local function more()
		local options = { n = 1, inputs = { src = floats({ 3 }) }, outputs = { kept = kept }, keep = { kept = true } }
		keep:program():variant():run(options)
	end
	more()
	expect.equal(abi.read(kept), { 3, 3 })
	more()
	raises(kept.buffer, "`kept`")
end)

Kit.case("count does not see another failure", function()
	local input = floats({ 1, 2 })
	dispatch(typo, floats({ 0 }), input)
	expect.raises(function()
		abi.count(algorithms.compact(input, { where = "true" }))
	end, TYPO)
end)

Kit.case("overflow: drop says that dropping is meant", function()
	expect.equal(abi.read(appended(spill, 5)), { 3, 3 })
	expect.equal(spill:status()[1].failures, 0)
	local input = floats({ 1, 2, 3, 4 })
	local dropped = algorithms.compact(input, { where = "v > 1.0", out = floats({ 0, 0 }), overflow = "drop" })
	expect.equal(abi.read(dropped), { 2, 3 })
	expect.equal(abi.read(algorithms.compact(input, { where = "v > 2.0", out = floats({ 0, 0 }) })), { 3, 4 })
	raises(algorithms.compact(input, { where = "v > 1.0", out = floats({ 0, 0 }) }).buffer, "compact")
	expect.equal(abi.read(algorithms.compact(input, { where = "v > 1.0" })), { 2, 3, 4 })
end)

Kit.case("a save waits for the late checks that it depends on", function()
	local level = floats({ 1, 1 })
	pastTheLimit(level)
	local picture = keep:copyBufferToTexture("picture", level, { width = 2, height = 1, format = "r32f" })
	expect.raises(function()
		picture:save("late.exr")
	end, "4294967295")
	assert(not pcall(vfs.read, "late.exr"), "a file was written")
end)

if compute.isChecked() then
	local positive = Kit.kernel("positive", "zero_assert(src[i] > 0.0); dst[i] = src[i];")
	Kit.underEveryCall("a failed assertion marks its output, whatever follows", function(call)
		local src, dst, later = floats({ -1 }), floats({ 0 }), floats({ 0 })
		call(positive, src, dst)
		dispatch(double, dst, later)
		src:write({ 1 })
		call(positive, src, dst)
		raises(later, "shader.wgsl:4: invocation (0, 0, 0): assertion failed: src[i] > 0.0")
		expect.equal({ read(later), read(dst) }, { { -2 }, { 1 } })
	end)
	Kit.underEveryCall("compute.messages sees a failed assertion", function(call)
		local dst = floats({ 0 })
		compute.messages()
		call(positive, floats({ -1 }), dst)
		local arrived = dst:read():wait()
		expect.equal(#compute.messages(), 1)
		expect.equal(arrived:result(), { -1 })
	end)
end

Kit.case("count does not see the overflow of an earlier output", function()
	local first = algorithms.compact(floats({ 1, 2, 3, 4 }), { where = "true", out = floats({ 0, 0, 0 }) })
	local second = algorithms.compact(first, { where = "true", out = floats({ 0, 0 }) })
	expect.raises(function()
		abi.count(second)
	end, "appended 4 elements")
	expect.equal({ abi.count(second) }, { 2, 3 })
end)

Kit.finish()
