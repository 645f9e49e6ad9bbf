--!strict
-- Several kernels in one asset.
local expect = require("@builtin::modules.expect") :: Expect
local Kit = require("./kit")

local entry, floats, read = Kit.entry, Kit.floats, Kit.read

local function raises(shader: ComputeShader, args: any, options: any, part: string)
	expect.raises(function()
		shader:launch(args, options)
	end, part)
end

local function sorted(values: { any }): { any }
	table.sort(values)
	return values
end

local list = Kit.files(
	"list",
	[[
determinism: float_order
bindings:
  - { name: src, access: read }
  - { name: items, capacity: 8, append: true }
  - { name: copy, count: len(src) }
  - { name: sizes, element: u32, count: 2 }
]],
	entry("gather", "64", "items_append(src[i]);")
		.. entry("bump", "64", "if i < atomicLoad(&items_count) { items[i] += 10.0; }")
		.. entry("breed", "64", "items_append(-items[i]);")
		.. entry("measure", "1", "sizes[0] = items_len() + u32(items[0] * 0.0); sizes[1] = atomicLoad(&items_count);")
		.. entry("fill", "64", "copy[i] = src[i];")
		.. entry("negate", "64", "copy[i] = -copy[i];")
)

local function gathered(values: { number }): ComputeBuffer
	return list:launch({ src = floats(values) }, { entry = "gather" }).items
end

Kit.case("only what an entry point writes is its output", function()
	local outputs = list:launch({ src = floats({ 1, 2 }) }, { entry = "gather" })
	expect.equal({ outputs.copy, outputs.sizes, outputs.items.len }, { nil, nil, 8 })
	local measured = list:launch({ items = outputs.items }, { entry = "measure", over = 1 })
	expect.equal({ measured.items, read(measured.sizes) }, { nil, { 2, 2 } })
	expect.equal(read(list:launch({ items = outputs.items }, { entry = "measure" }).sizes), { 2, 2 })
	expect.equal(read(list:launch({ items = floats({ 1, 2, 3 }) }, { entry = "measure", over = 1 }).sizes), { 3, 3 })
	expect.equal(sorted(read(outputs.items)), { 1, 2 })
	raises(list, {}, { entry = "measure", over = 1 }, "`items` is missing")
end)

Kit.case("a given append output is reset, unless it is kept", function()
	local items = gathered({ 1, 2 })
	list:launch({ src = floats({ 3 }), items = items }, { entry = "gather", over = 1, keep = { items = true } })
	expect.equal(sorted(read(items)), { 1, 2, 3 })
	list:launch({ items = items }, { entry = "breed", over = items, keep = { items = true } })
	expect.equal(sorted(read(items)), { -3, -2, -1, 1, 2, 3 })
	raises(list, { items = items }, { entry = "breed", over = items }, "runs over its count")
	list:launch({ src = floats({ 4 }), items = items }, { entry = "gather", over = 1 })
	expect.equal(read(items), { 4 })
end)

Kit.case("a change in place keeps the count", function()
	local items = gathered({ 1, 2 })
	list:launch({ items = items }, { entry = "bump" })
	expect.equal(sorted(read(items)), { 11, 12 })
	local copy = list:launch({ src = items }, { entry = "fill" }).copy
	list:launch({ copy = copy }, { entry = "negate" })
	expect.equal(sorted(read(copy)), { -12, -11 })
	raises(list, {}, { entry = "negate", over = 1 }, "`src` is missing, and its length sizes the output `copy`")
end)

Kit.case("a launch that reads its output runs over that output's count", function()
	local copy = list:launch({ src = gathered({ 1, 2 }) }, { entry = "fill" }).copy
	local counted = Kit.files("counted", "bindings: [{ name: data, count: n }]", entry("main", "64", "data[i] += 1.0;"))
	counted:launch({ data = copy })
	expect.equal(sorted(read(copy)), { 2, 3 })
	local items = gathered({ 1 })
	list:launch({ items = items }, { entry = "breed", keep = { items = true } })
	expect.equal(sorted(read(items)), { -1, 1 })
end)

Kit.case("any count follows the live counts that it is made of", function()
	local formulas: { [string]: (number) -> number } = {
		["2 * n"] = function(n)
			return 2 * n
		end,
		["ceil_div(len(src), 3) + extra"] = function(n)
			return math.ceil(n / 3) + 2
		end,
		["max(n - 2, 1) * len(src) / 2"] = function(n)
			return math.max(n - 2, 1) * n // 2
		end,
		["min(n, 3) - 1"] = function(n)
			return math.max(math.min(n, 3) - 1, 0)
		end,
		["4"] = function()
			return 4
		end,
	}
	local made = 0
	for formula, oracle in formulas do
		made += 1
		local sized = `count: "{formula}"`
		local shader = Kit.files(
			`formula{made}`,
			`bindings: [\{ name: src, access: read }, \{ name: a, {sized} }, \{ name: b, {sized} }, \{ name: c, count: len(a) }]\n`
				.. "params: [{ name: extra, type: int, default: 2 }]",
			entry("main", "64", "if i < a_len() { a[i] = src[i]; b[i] = 1.0; c[i] = 1.0; }")
				.. entry("both", "64", "_ = a[i] + b[i];")
		)
		for _, n in { 0, 1, 5, 8 } do
			-- A count that the GPU made, and one that a launch left on a longer buffer.
			local short = list:launch({ src = floats(table.create(8, 1)) }, { entry = "fill" }).copy
			local counted = Kit.files(
				`cut{made}_{n}`,
				"bindings: [{ name: data, count: n }]",
				entry("main", "64", "data[i] = 1.0;")
			)
			counted:launch({ data = short }, { over = n })
			local appended = list:launch({ src = floats(table.create(8, 1)) }, { entry = "gather", over = n }).items
			for _, src in { appended, short } do
				if n == 0 and src == short and formula == "min(n, 3) - 1" then
					raises(shader, { src = src }, nil, "is negative")
					continue
				end
				local outputs = shader:launch({ src = src })
				local lens = { #read(outputs.a), #read(outputs.b), #read(outputs.c) }
				expect.equal({ formula, n, lens } :: { any }, { formula, n, table.create(3, oracle(n)) } :: { any })
				shader:launch({ a = outputs.a, b = outputs.b }, { entry = "both" })
			end
		end
	end
	local halved =
		Kit.files("halved", 'bindings: [{ name: data, count: "n / 2" }]', entry("main", "64", "data[i] += 1.0;"))
	local items = gathered({ 1, 1, 1, 1, 1 })
	halved:launch({ data = items })
	expect.equal({ read(items), read(items:whole()) }, { { 2, 2 }, { 2, 2, 2, 2, 2, 0, 0, 0 } })
	local vast = Kit.files(
		"vast",
		'bindings: [{ name: data, count: "n * 1000000000 / 1000000000" }]',
		entry("main", "64", "data[i] = 1.0;")
	)
	raises(vast, {}, { over = gathered({ 1 }) }, "no step of it may pass 2147483647")
end)

Kit.case("an array of structs has its live length too", function()
	local shader = Kit.files(
		"records",
		"determinism: float_order\nbindings: [{ name: all, element: Pair, capacity: 8, append: true }, { name: size, element: u32, count: 1 }]",
		"struct Pair { a: f32, b: u32 }\n"
			.. entry("make", "64", "all_append(Pair(1.0, 2u));")
			.. entry("measure", "1", "size[0] = all_len() * all[0].b;")
	)
	local all = shader:launch({}, { entry = "make", over = 3 }).all
	expect.equal(read(shader:launch({ all = all }, { entry = "measure", over = 1 }).size), { 6 })
	local own = Kit.files(
		"own",
		"bindings: [{ name: all, element: Pair, access: read }, { name: size, element: u32, count: 1 }]",
		"struct Pair { a: f32, b: u32 } fn all_len() -> u32 { return 7u; }\n"
			.. entry("main", "1", "size[0] = all_len() * all[0].b;")
	)
	expect.equal(read(own:launch({ all = all }, { over = 1 }).size), { 14 })
end)

Kit.case("an overflow is a failure", function()
	local items = gathered({ 1, 2, 3, 4, 5, 6, 7, 8, 9 })
	expect.raises(function()
		read(items)
	end, "appended 9 elements to `items`")
	expect.equal(#read(gathered({ 1 })), 1)
end)

Kit.case("an entry point must be named, and rightly", function()
	raises(list, { src = floats({ 1 }) }, nil, "`entry` must name one of `gather`")
	raises(list, { src = floats({ 1 }), entry = "gather" }, nil, "`entry` is an option")
	raises(list, { src = floats({ 1 }) }, { entry = "gathr" }, "did you mean `gather`?")
	expect.raises(function()
		list:dispatch({ buffers = {}, workgroups = 1, entry = "gathr" })
	end, "did you mean `gather`?")
	local only = Kit.files("only", "bindings: [{ name: data }]", entry("solo", "1", "data[i] += 1.0;"))
	local data = floats({ 0 })
	only:launch({ data = data })
	only:dispatch({ buffers = { data }, workgroups = 1 })
	expect.equal(read(data), { 2 })
end)

Kit.case("usage and variants are of one entry point", function()
	local used = list:usage({ entry = "fill" }).bindings
	expect.equal({ used.copy.written, used.items.used }, { true, false })
	expect.raises(function()
		list:usage()
	end, "`entry` must name one of")
	expect.raises(function()
		list:program():variant()
	end, "`entry` must name one of")
	local run =
		list:program():variant({ entry = "fill" }):run({ n = 64, inputs = { src = floats(table.create(64, 3)) } })
	expect.equal(read(run.outputs.copy.buffer), table.create(64, 3))
end)

Kit.case("the storage budget holds for each entry point", function()
	local yaml, buffers, args = "bindings:\n", {}, {}
	local function sum(from: number, to: number): string
		local text = `b{to}[i] = 0.0`
		for index = from, to - 1 do
			text ..= ` + b{index}[i]`
		end
		return text .. ";"
	end
	for index = 1, 12 do
		yaml ..= `  - \{ name: b{index} }\n`
		buffers[index] = floats({ index })
		args[`b{index}`] = buffers[index]
	end
	local wide = Kit.files("wide", yaml, entry("low", "1", sum(1, 8)) .. entry("high", "1", sum(5, 12)))
	wide:launch(args, { entry = "low" })
	wide:dispatch({ buffers = buffers, workgroups = 1, entry = "high" })
	expect.equal({ read(buffers[8]), read(buffers[12]) }, { { 28 }, { 76 } })
	buffers[8]:clear()
	local pass = renderer.addPass({ shader = wide, bind = args, workgroups = 1, entry = "low" })
	task.wait()
	pass:remove()
	expect.equal(read(buffers[8]), { 28 })
	expect.equal(Kit.settled(wide), "ready")

	wide:dispatch({ buffers = buffers, workgroups = 1 })
	expect.raises(function()
		read(buffers[8])
	end, "`entry` must name one of")
	wide:dispatch({ buffers = buffers, workgroups = 1, entry = "low" })

	local greedy = Kit.files("greedy", yaml, entry("low", "1", sum(1, 8)) .. entry("all", "1", sum(1, 9)))
	local result = floats({ 0 })
	args.b9 = result
	greedy:launch(args, { entry = "all" })
	expect.raises(function()
		read(result)
	end, "9 storage buffers")
end)

Kit.case("an entry point's dispatches follow setParam and edits", function()
	local function text(step: string): string
		return entry("main", "1", "data[i] = 0.0;") .. entry("other", "1", step)
	end
	local shader = Kit.files("two", "bindings: [{ name: data }]\nparams: [{ name: by }]", text("data[i] += params.by;"))
	local data = floats({ 1 })
	local function step(): number
		shader:dispatch({ buffers = { data }, workgroups = 1, entry = "other" })
		return read(data)[1]
	end
	shader:setParam("by", 2)
	expect.equal(step(), 3)
	shader:setParam("by", 4)
	shader:setSource(text("data[i] *= params.by;"))
	expect.equal(step(), 12)
	shader:setSource(text("oops"))
	expect.equal({ step(), Kit.settled(shader) } :: { any }, { 48, "failed" } :: { any })
end)

Kit.finish()
