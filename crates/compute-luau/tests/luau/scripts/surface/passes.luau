--!strict
-- Runs in an empty folder, which is its asset root.
local expect = (require("@builtin::modules.expect") :: Expect).equal
local raises = (require("@builtin::modules.expect") :: Expect).raises
local shaderOf = require("./shader_of")

-- Each dispatch appends a digit, so the number spells the order.
local PARAMS = "params: [{ name: digit, default: 9 }, { name: base, default: 10 }]"
local APPEND = "log[0] = log[0] * params.base + params.digit + other[0];"
local append = shaderOf("append", `bindings: [\{ name: other, access: read }, \{ name: log }]\n{PARAMS}`, APPEND)
local log = append:createBuffer("log", { size = 4, readback = true })
local other = append:createBuffer("other", { size = 4 })
local function frame(): number
	log:clear()
	task.wait()
	return log:read() :: any
end
local function spelt(...: any): { number }
	local numbers = {}
	for index, read in { ... } do
		numbers[index] = read:wait():result()[1]
	end
	return numbers
end
local function add(digit: number, once: boolean?): ComputePass
	return renderer.addPass({
		shader = append,
		bind = { log = log, other = { kind = "buffer", name = "other" } },
		workgroups = 1,
		params = { digit = digit },
		once = once,
	})
end

local first, single, last = add(2), add(3, true), add(4)
local job = jobs.register({
	phase = "late",
	executor = { kind = "compute", shader = append, buffers = { other, log }, workgroups = 1, params = { digit = 1 } },
})
local opening, next = frame(), frame()
job:cancel()
single:set({ params = { digit = 5 } })
first:set({ params = { digit = false } })
local again = frame()
first:remove()
last:set({ params = { base = 0 } })
expect(spelt(opening, next, again, frame()), { 1234, 124, 954, 4 })
expect({ last.target, append:status()[4].target, (pcall(first.set, first, {})) }, { "pass 3", "pass 3", false })

-- It binds by name, so neither an edit that reorders the bindings nor one that fails disturbs it.
vfs.write("append.computeShader/bindings.yaml", `bindings: [\{ name: log }, \{ name: other, access: read }]\n{PARAMS}`)
append:setSource("fn main(")
repeat
	expect(spelt(frame()), { 4 })
until compute.programState(append) == "failed"
expect(spelt(frame(), frame()), { 4, 4 })
expect(append:status()[4].stale, true)
append:setSource(`@compute @workgroup_size(1) fn main() \{ {APPEND} log[0] += 2.0; }`)
repeat
	local read = frame()
	local value = spelt(read)[1]
	assert(value == 4 or value == 6, "the old program or the new one ran")
until value == 6

-- A mistake fails that pass alone, under its own name, until it is mended.
last:set({ bind = { other = false } })
local witness = add(7)
local marked = frame()
raises(function()
	spelt(marked)
end, "over [pass 3] failed")
expect(spelt(marked), { 9 })
expect({ #compute.failing(), compute.failing()[1].target }, { 1, "pass 3" })
last:set({ bind = { other = other } })
witness:remove()
expect({ spelt(frame()), compute.failing() }, { { 6 }, {} })

-- One that runs once waits for an edit, as a dispatch does. Then its record retires, as a removed one's does.
last:set({ params = { nonesuch = 1 } })
frame()
last:remove()
append:setSource("@compute @workgroup_size(1) fn main() { log[0] = 77.0; }")
single:set({})
expect({ spelt(frame()), #compute.failing() }, { { 77 }, 1 })
for _ = 1, 121 do
	task.wait()
end
expect({ #append:status(), compute.failing() }, { 1, {} })
