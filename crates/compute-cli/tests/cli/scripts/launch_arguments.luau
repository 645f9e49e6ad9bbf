--!strict
-- What each kind of name takes in a launch, and what it refuses.
local abi = require("@builtin::modules.compute_abi") :: ComputeAbi
local expect = require("@builtin::modules.expect") :: Expect
local Kit = require("./kit")

local entry, floats, read = Kit.entry, Kit.floats, Kit.read

local function raises(shader: ComputeShader, args: any, options: any, part: string)
	expect.raises(function()
		shader:launch(args, options)
	end, part)
end

local function texture(shader: ComputeShader, width: number, height: number, values: { number }?): any
	local made = shader:createStorageTexture2D("texture", { width = width, height = height, format = "r32f" })
	if values then
		made:write(values)
	end
	return made
end

local scale = Kit.files(
	"scale",
	"bindings: [{ name: src, access: read }, { name: dst, count: len(src) }]\nparams: [{ name: by, default: 2 }]",
	entry("main", "64", "dst[i] = src[i] * params.by;")
)

Kit.case("outputs are allocated, or are the handles given", function()
	local src, dst = floats({ 1, 2, 3 }), floats({ 0, 0, 0 })
	expect.equal(read(scale:launch({ src = src }).dst), { 2, 4, 6 })
	assert(rawequal(scale:launch({ src = src, dst = dst, by = 3 }).dst, dst), "the output is another handle")
	expect.equal(read(dst), { 3, 6, 9 })
	expect.equal(scale:status()[1].target, "main")
	expect.equal(Kit.settled(scale), "ready")
end)

Kit.case("a param is the launch's, else the one that was set", function()
	local src = floats({ 1 })
	scale:setParam("by", 5)
	local own, set = scale:launch({ src = src, by = 7 }), scale:launch({ src = src })
	scale:setParam("by", 2)
	expect.equal({ read(own.dst), read(set.dst), read(scale:launch({ src = src }).dst) }, { { 7 }, { 5 }, { 2 } })
end)

Kit.case("a key, a name, a view and a run's output each fill a binding", function()
	local named = scale:createBuffer("named", { type = "f32", len = 1 })
	named:write({ 4 })
	local run = Kit.kernel("doubled", "dst[i] = 2.0 * src[i];")(false)
		:program()
		:variant()
		:run({ n = 1, inputs = { src = named } })
	for _, given in { "named", named.key, Kit.buffer("u32", 1, { 0x40800000 }):as("f32") } :: { any } do
		expect.equal(read(scale:launch({ src = given }).dst), { 8 })
	end
	expect.equal(read(scale:launch({ src = run.outputs.dst }).dst), { 16 })
end)

Kit.case("a wrong argument raises, and queues nothing", function()
	local src, dst = floats({ 1, 2 }), floats({ 7, 7 })
	local gone = floats({ 1, 2 })
	gone:destroy()
	local before = scale:status()[1].dispatches
	raises(scale, { scr = src }, nil, "did you mean `src`?")
	raises(scale, { src = src, dst = dst, bye = 1 }, nil, "did you mean `by`?")
	raises(scale, { dst = dst }, nil, "`src` is missing, and `main` uses it")
	raises(scale, { src = 3 }, nil, "`src` takes a buffer, and was given the number 3")
	raises(scale, { src = texture(scale, 2, 1) }, nil, "`src` takes a buffer, and was given a texture")
	raises(scale, { src = Kit.buffer("u32", 2), dst = dst }, nil, ':as("f32")')
	raises(scale, { src = gone, dst = dst }, nil, "was destroyed")
	raises(scale, { src = "nothing" }, nil, "no live resource has the key or name 'nothing'")
	raises(scale, { src = src, dst = dst, by = { 1, 2 } }, nil, "`by`")
	raises(scale, { src = src, dst = dst, by = src }, nil, "`by` takes a number")
	raises(scale, { src = src, dst = dst, by = "red" }, nil, 'was given the text "red"')
	raises(scale, { src = src, over = 2 }, nil, "`over` is an option")
	raises(scale, { src = src, dst = dst, by = print }, nil, "only a binding takes")
	raises(scale, { src = src, dst = src }, nil, "also takes it as an input")
	raises(scale, { src = src, dst = floats({ 0 }) }, { over = 2 }, "has only 1 elements")
	raises(scale, { src = src, dst = dst }, { ovr = 2 }, "did you mean `over`?")
	raises(scale, { src = src, dst = dst }, { params = { zero_count = 1 } }, "no param `zero_count`")
	raises(scale, { src = src, dst = dst }, { keep = { dst = true } }, "append output")
	raises(scale, { src = src, dst = dst }, { over = 2, workgroups = 1 }, "not both")
	raises(scale, { src, dst }, nil, "must be a string")
	expect.equal(read(dst), { 7, 7 })
	expect.equal(scale:status()[1].dispatches, before)
end)

Kit.case("a param may share its name with a binding", function()
	local shader = Kit.files(
		"shared",
		"bindings: [{ name: gain }]\nparams: [{ name: gain }]",
		entry("main", "1", "gain[i] += params.gain;")
	)
	local gain = floats({ 1 })
	shader:launch({ gain = gain }, { params = { gain = 4 } })
	expect.equal(read(gain), { 5 })
end)

Kit.case("specialize parameters and overrides choose a variant", function()
	local shader = Kit.files(
		"chosen",
		"bindings: [{ name: dst, element: T, count: n }]\n"
			.. 'specialize: [{ name: T, options: [f32, i32] }, { name: BODY, kind: source, default: "1" }]',
		"override gain = 2.0; override width: u32 = 4; override negate: bool = false; override twice = gain * 2.0;\n"
			.. entry("main", "width", "dst[i] = T(f32(BODY) * twice * select(1.0, -1.0, negate)) + T(width);")
	)
	local function gives(args: any): { any }
		return read(shader:launch(args, { over = 2 }).dst)
	end
	expect.equal(gives({}), { 8, 8 })
	expect.equal(gives({ gain = 0.25, negate = true }), { 3.5, 3.5 })
	expect.equal(gives({ T = "i32", BODY = "i + 1u", width = 1 }), { 5, 9 })
	raises(shader, { T = "i33" }, { over = 1 }, "`i33` is not an option of `T`")
	raises(shader, { width = 1.5 }, { over = 1 }, "the override `width` takes a whole number")
	raises(shader, { negate = 1 }, { over = 1 }, "the override `negate` takes true or false")
	raises(shader, { gian = 1 }, { over = 1 }, "did you mean `gain`?")
end)

Kit.case("an override with no default needs a value", function()
	local text = "override gain: f32; override spare: u32;\n" .. entry("main", "1", "data[i] *= gain;")
	local shader, data = Kit.compiled(Kit.files("unset", "bindings: [{ name: data }]", text)), floats({ 2 })
	expect.equal(compute.programState(shader), "ready")
	raises(shader, { data = data }, nil, "`gain` is missing, and that override has no default")
	shader:dispatch({ buffers = { data }, workgroups = 1 })
	expect.raises(function()
		read(data)
	end, "only a launch can give it a value")
	shader:launch({ data = data, gain = 3 })
	expect.equal(read(data), { 6 })
end)

Kit.case("a uniform takes a table, a list or a buffer", function()
	local shader = Kit.files(
		"lit",
		"bindings: [{ name: light, kind: uniform, element: Light }, { name: dst, element: vec4f, count: n }]",
		"struct Light { towards: vec3f, power: u32, turn: mat3x3f }\n"
			.. entry("main", "1", "dst[i] = vec4f(light.turn * light.towards, f32(light.power));")
	)
	local function gives(light: any): any
		return shader:launch({ light = light }, { over = 1 }).dst
	end
	local turn = { 0, 1, 0, -1, 0, 0, 0, 0, 1 }
	local held = shader:createBuffer("held", { type = "Light", len = 1 })
	held:write({ { power = 9 } })
	-- All are queued before any is read, so none may see a later one's contents.
	local results = {
		gives({ towards = vector.create(1, 2, 3), power = 4, turn = turn }),
		gives({ power = 5 }),
		gives({}),
		gives({ 1, 0, 0, 6, table.unpack(turn) }),
		gives(held),
	}
	for index, expected in { { -2, 1, 3, 4 }, { 0, 0, 0, 5 }, { 0, 0, 0, 0 }, { 0, 1, 0, 6 }, { 0, 0, 0, 9 } } do
		expect.equal(read(results[index]), expected)
	end
	local path = Kit.files(
		"path",
		'bindings: [{ name: stops, kind: uniform, element: "array<vec4f, 2>" }, { name: dst, element: vec4f, count: n }]',
		entry("main", "1", "dst[i] = stops[i];")
	)
	local stops = { { 1, 2, 3, 4 }, { vector.create(5, 6, 7), 8 } }
	expect.equal(read(path:launch({ stops = stops }, { over = 2 }).dst), { 1, 2, 3, 4, 5, 6, 7, 8 })
	raises(path, { stops = { { 1, 2, 3 } } }, { over = 2 }, "`stops[1]` takes the 4 numbers")
	raises(shader, { light = { powr = 1 } }, { over = 1 }, "did you mean `power`?")
	raises(shader, { light = { power = -1 } }, { over = 1 }, "the uniform `light`")
	raises(shader, { light = { 1, 2 } }, { over = 1 }, "the 13 numbers of a `Light`")
end)

Kit.case("what constants rule out may be left out, and its function is not called", function()
	local shader = Kit.files(
		"optional",
		[[
bindings:
  - { name: dst, count: n }
  - { name: mask, access: read }
  - { name: image, kind: texture2d }
  - { name: ids, kind: texture2d, sample: uint }
  - { name: volume, kind: texture3d }
  - { name: depth, kind: texture_depth }
  - { name: sky, kind: textureCubeArray }
  - { name: canvas, kind: storage2d, format: rgba8 }
  - { name: mesh, kind: vertices, access: read }
  - { name: never, access: read }
specialize:
  - { name: MASKED, options: [false, true] }
  - { name: REST, options: [false, true] }
]],
		entry(
			"main",
			"1",
			[[
dst[i] = 1.0;
if MASKED { dst[i] = mask[i]; }
if REST {
    dst[i] = textureLoad(image, id.xy, 0).x + f32(textureLoad(ids, id.xy, 0).x) + textureLoad(volume, id, 0).x
        + textureLoad(depth, id.xy, 0) + f32(textureDimensions(sky).x) + zeroVertexPosition(i).x;
    textureStore(canvas, id.xy, vec4f());
}]]
		)
	)
	local calls = 0
	local function mask(): ComputeBuffer
		calls += 1
		return floats({ 6 })
	end
	expect.equal(read(shader:launch({ mask = mask, never = mask }, { over = 1 }).dst), { 1 })
	expect.equal(calls, 0)
	expect.equal(read(shader:launch({ mask = mask, never = mask, MASKED = true }).dst), { 6 })
	expect.equal(calls, 1)
	raises(shader, { MASKED = true }, { over = 1 }, "`mask` is missing")
	raises(shader, { MASKED = true, mask = mask, msk = 1 }, nil, "did you mean `mask`?")
	raises(shader, { MASKED = true, mask = function() end }, nil, "what the function for `mask` returns")
	expect.equal(calls, 1)
end)

Kit.case("a sampler that is left out is linear and clamped", function()
	local shader = Kit.files(
		"sampled",
		"bindings: [{ name: image, kind: texture2d }, { name: how, kind: sampler }, { name: dst, count: n }]",
		entry("main", "1", "dst[i] = textureSampleLevel(image, how, vec2f(0.45 + f32(i), 0.5), 0.0).x;")
	)
	local image = shader:createStorageTexture2D("image", { width = 2, height = 1, format = "rgba8" })
	image:write({ 0, 0, 0, 1, 1, 1, 1, 1 })
	image:save("ramp.png")
	local rough = shader:createSampler("rough", { filter = "nearest", wrap = "repeat" })
	expect.near(read(shader:launch({ image = image }).dst), { 0.4, 1 }, 0.01)
	expect.equal(read(shader:launch({ image = image, how = rough }).dst), { 0, 0 })
	vfs.write("copy.png", vfs.read("ramp.png"))
	local copy = asset.resolve("copy", "texture")
	expect.near(read(shader:launch({ image = copy }).dst), { 0.4, 1 }, 0.01)
	expect.equal({ copy.width, copy.height }, { 2, 1 })
	raises(shader, { image = rough }, { over = 1 }, "slot `image` takes a texture2d")
	raises(shader, { image = image, how = image }, nil, "slot `how` takes a sampler")
end)

Kit.case("a history pair has two sides", function()
	local shader = Kit.files(
		"grow",
		"bindings: [{ name: old, kind: texture2d }, { name: fresh, kind: storage2d, format: r32f }]",
		entry("main", "8, 8", "textureStore(fresh, id.xy, textureLoad(old, id.xy, 0) * 2.0 + 1.0);")
	)
	local pair = shader:createTextureHistory("pair", { width = 3, height = 1, format = "r32f" })
	pair:write({ 0, 1, 2 })
	for _ = 1, 3 do
		shader:launch({ old = pair.previous, fresh = pair.current })
		pair:swap()
	end
	shader:launch({ old = pair, fresh = pair }, { over = pair.current })
	expect.equal(read(pair), { 15, 31, 47 })
	expect.raises(function()
		return texture(shader, 1, 1).previous
	end, "history pair")
	local wrong = shader:createStorageTexture2D("wrong", { width = 3, height = 1, format = "rgba8" })
	raises(shader, { old = pair, fresh = wrong }, nil, "takes a storage2d or history of r32f")
end)

Kit.case("a column table fills its binding", function()
	local shader = Kit.files(
		"weigh",
		"bindings: [{ name: cols, kind: columns, access: read }, { name: dst, count: n }]",
		entry("main", "64", "dst[i] = cols_f32(0u, i, 0u) * cols_f32(1u, i, 0u);")
	)
	local cols = abi.table({ { "f32", { 2, 3 } }, { "f32", { 10, 100 } } })
	expect.equal(read(shader:launch({ cols = cols }, { over = 2 }).dst), { 20, 300 })
end)

Kit.case("a mesh, the scene's channels and its rays", function()
	local lift = Kit.files(
		"lift",
		"bindings: [{ name: heights, access: read }, { name: mesh, kind: vertices }]",
		entry("main", "64", "zeroSetVertexPosition(i, zeroVertexPosition(i) + vec3f(0.0, heights[i], 0.0));")
	)
	local look = Kit.files(
		"look",
		[[
bindings:
  - { name: world, kind: acceleration_structure }
  - { name: camera, element: ZeroCamera, array: false, access: read }
  - { name: depth, kind: texture_depth }
  - { name: dst, count: n }
]],
		entry("trace", "1", "dst[i] = zeroTraceClosest(camera.position.xyz, vec3f(0.0, -1.0, 0.0), 0.0, 99.0).t;")
			.. entry("see", "8, 8", "dst[id.y * 5u + id.x] = f32(textureLoad(depth, id.xy, 0) < 1.0);")
	)
	local mesh = Kit.triangle()
	raises(look, { camera = "@scene.camera" }, { entry = "trace", over = 1 }, "call renderer.setCamera")
	raises(look, { depth = "@scene.dept" }, { entry = "see" }, "did you mean `@scene.depth`?")
	raises(look, { world = mesh }, { entry = "trace" }, "binds the scene by itself")
	raises(lift, { mesh = mesh, heights = floats({ 1, 1 }) }, nil, "`heights` has 2, `mesh` has 3")
	local object = renderer.scene.add({ mesh = mesh })
	renderer.setRaytrace(true)
	renderer.setCamera({
		position = { 0, 9, 0 },
		target = { 0, 0, 0 },
		up = { 0, 0, 1 },
		fov = 60,
		width = 5,
		height = 3,
	})
	lift:launch({ mesh = mesh, heights = floats({ 1, 1, 1 }) })
	lift:launch({ mesh = mesh.guid, heights = floats({ 2, 2, 2, 9 }) }, { over = mesh })
	expect.near(read(look:launch({ camera = "@scene.camera" }, { entry = "trace", over = 1 }).dst), { 6 }, 1e-4)
	local seen = read(look:launch({ depth = "@scene.depth" }, { entry = "see" }).dst)
	expect.equal(seen, { 0, 0, 0, 0, 0, 0, 0, 1, 0, 0, 0, 0, 0, 0, 0 })
	Kit.frames(3)
	expect.equal(renderer.mesh.bounds(mesh).max.y, 3)
	object:remove()
	mesh:destroy()
	raises(lift, { mesh = mesh, heights = floats({ 1, 1, 1 }) }, nil, "was destroyed")
end)

Kit.case("complete WGSL launches by its own names", function()
	vfs.write(
		"whole.shader",
		[[
// @domain: compute
struct Cloud { count: u32, points: array<vec2f> }
@group(0) @binding(0) var<uniform> gain: f32;
@group(2) @binding(7) var<storage, read_write> cloud: Cloud;
@group(2) @binding(7) var<storage, read_write> tally: atomic<u32>;
var<workgroup> inside: atomic<u32>;
@compute @workgroup_size(64) fn grow(@builtin(global_invocation_id) id: vec3u) { cloud.points[id.x] += gain; }
@compute @workgroup_size(4, 4)
fn count(@builtin(global_invocation_id) id: vec3u, @builtin(local_invocation_index) lane: u32) {
    if all(id < zero_extent()) { atomicAdd(&inside, 1u); }
    workgroupBarrier();
    if lane == 0u { atomicAdd(&tally, atomicLoad(&inside)); }
}
]]
	)
	local shader = asset.resolve("whole", "computeShader")
	local cloud, tally =
		shader:createBuffer("cloud", { type = "Cloud", len = 3, readback = true }), Kit.buffer("u32", 1)
	shader:launch({ cloud = cloud, gain = 2 }, { entry = "grow" })
	shader:launch({ cloud = cloud, gain = 1 }, { entry = "grow", over = 2 })
	shader:launch({ tally = tally }, { entry = "count", over = { 5, 7 } })
	expect.equal(read(cloud:as("f32")), { 0, 0, 3, 3, 3, 3, 2, 2 })
	expect.equal(read(tally), { 35 })
	shader:dispatch({ buffers = { floats({ 0 }), tally }, workgroups = { 2 }, entry = "count" })
	expect.equal(read(tally), { 67 })
end)

Kit.case("a label names the launch in the timings", function()
	profiler.gpuFrame()
	task.wait()
	local src = floats({ 1 })
	scale:launch({ src = src }, { label = "first" })
	scale:launch({ src = src }, { label = "first" })
	read(scale:launch({ src = src }).dst)
	local counts = {}
	for _, row in profiler.gpuFrame() do
		counts[row.name] = row.dispatches
	end
	-- The portable profile has no timestamps.
	expect.equal(counts, if next(counts) then { first = 2, ["compute.scale"] = 1 } else {})
end)

Kit.case("overrides that differ only far down are different variants", function()
	local shader = Kit.files(
		"tiny",
		"bindings: [{ name: o, count: n }]",
		"override K: f32;\n" .. Kit.entry("main", "1", "o[i] = K * 1e35;")
	)
	for _, k in { 1, 2 } do
		expect.near(Kit.read(shader:launch({ K = k * 1e-35 }, { over = 1 }).o)[1], k, 1e-4)
	end
end)

Kit.case("a shader keeps its own names, also those that a launch generates", function()
	local function complete(name: string, declarations: string): ComputeShader
		vfs.write(
			`{name}.shader`,
			"// @domain: compute\n@group(0) @binding(0) var<storage, read_write> data: array<f32>;\n" .. declarations
		)
		return asset.resolve(name, "computeShader")
	end
	local data = Kit.floats({ 0, 0, 0 })
	complete("own_names", [[
const zero_all = 2u;
const zero_params = 3.0;
struct ZeroComputeParams { zero_count: f32 }
fn zero_extent() -> f32 { return ZeroComputeParams(zero_params).zero_count; }
]] .. Kit.entry("main", "zero_all", "data[i] += zero_extent();")):launch({ data = data })
	expect.equal(Kit.read(data), { 3, 3, 3 })
	complete("taken", "override zero_params = 1.0;\n" .. Kit.entry("main", "1", "data[i] = zero_params;")):launch({
		data = data,
	})
	expect.raises(function()
		Kit.read(data)
	end, "is already declared")
end)

Kit.case("what would fail on the GPU raises at the call", function()
	local function refused(shader: ComputeShader, args: any, options: any, part: string)
		expect.raises(function()
			shader:launch(args, options)
		end, part)
	end
	local data = Kit.floats({ 1 })
	local copy = Kit.files(
		"aliased",
		"bindings: [{ name: a, access: read }, { name: b }]\nparams: [{ name: m, type: mat3 }]",
		Kit.entry("main", "1", "b[i] = a[i];")
	)
	refused(copy, { a = data, b = data }, nil, "use a second buffer")
	refused(copy, { a = data, b = Kit.floats({ 1 }), m = { { 1, 0, 0 }, { 0, 1, 0 }, { 0, 0, 1 } } }, nil, "`m` takes")
	local cycle = {}
	cycle.again = cycle
	refused(copy, { a = cycle }, nil, "holds itself")
	local paint = Kit.files(
		"painter",
		"bindings: [{ name: t, kind: storage2d, format: r32f }]",
		Kit.entry("main", "1", "textureStore(t, vec2u(i, 0), vec4f(1.0));")
	)
	local pair = paint:createTextureHistory("pair", { width = 1, height = 1, format = "r32f" })
	refused(paint, { t = pair.previous }, nil, "only its current side can be written")
	local gone = paint:createStorageTexture2D("gone", { width = 1, height = 1, format = "r32f" })
	gone:destroy()
	refused(paint, { t = pair.current }, { over = gone }, "destroyed")
end)

Kit.finish()
