--!strict
-- Runs in an empty folder, which is both its asset root and its output.
local expect = (require("@builtin::modules.expect") :: Expect).equal

local function body(statement: string): string
	return `@compute @workgroup_size(1)\nfn main() \{ {statement} }\n`
end

expect(vfs.contentVersion("made.computeShader/shader.wgsl"), 0)
vfs.write("made.computeShader/bindings.yaml", "{ bindings: [{ name: data }], params: [{ name: by }] }")
vfs.write("made.computeShader/shader.wgsl", '#include "../step.wgsl"\n' .. body("data[0] += STEP * params.by;"))
vfs.write("made.computeShader/README.md", "Made by a script.")
vfs.write("made.computeShader/.metadata", "tags: [a, b]")
vfs.write("step.wgsl", "const STEP = 1.0;")
expect(asset.list("computeShader"), { "@builtin::shaders.compute_double", "made" })
expect(asset.dependencies(), {})

local made = asset.resolve("made", "computeShader")
local data = made:createBuffer("data", { size = 4, readback = true })
local function step(): number
	made:dispatch({ buffers = { data }, workgroups = 1 })
	return data:read():wait():result()[1]
end
made:setParam("by", 2)
expect(step(), 2)

local version = vfs.contentVersion("step.wgsl")
vfs.write("step.wgsl", "const STEP = 10.0;")
assert(vfs.contentVersion("step.wgsl") > version, "the version moves")
expect({ compute.programState(made), vfs.read("step.wgsl") }, { "pending", "const STEP = 10.0;" })
expect(step(), 22)

for digit = 1, 9 do
	made:setSource(body(`data[0] += {digit}00.0;`))
end
expect({ step(), made:getSource() }, { 922, body("data[0] += 900.0;") })

expect(made:usage().params, { by = false })
made:setSource(body("if false { data[0] = 1.0; } _ = params.by * f32(data_len());"))
expect(
	{ made:usage().bindings, made:usage().params },
	{ { data = { used = true, read = false, written = false } }, { by = true } }
)
made:setSource(body("data[0] += 900.0;"))
expect(made:usage().bindings.data, { used = true, read = true, written = true })

made:setSource("")
expect(made:usage().bindings.data.written, true)
expect({ step(), made:status()[1].stale, (compute.programState(made)) }, { 1822, true, "failed" })
local inspection = asset.inspect("made")
expect({ inspection.status, inspection.source, #inspection.errors, inspection.guid }, { "failed", "", 1, made.guid })
expect({ inspection.readme, inspection.metadata }, { "Made by a script.", { tags = { "a", "b" } } })

made:setSource(body("data[0] = params.by + params.more;"))
vfs.write(
	"made.computeShader/bindings.yaml",
	"{ bindings: [{ name: data }], params: [{ name: more, default: 5 }, { name: by }] }"
)
expect({ step(), #made:getBindings().params }, { 7, 2 })

made:release()
expect({ compute.programState(made), data:alive() }, { "absent", true })
data:clear()
expect(step(), 7)

-- A saved picture is a texture asset.
local picture = made:createStorageTexture2D("picture", { width = 2, height = 1, format = "rgba32f" })
picture:write({ 0, 0.25, 1, 1, -3, 7.5, 0.6, 0 })
picture:save("pictures/exact.exr")
picture:save("pictures/bytes.png")
vfs.write("exact copy.exr", vfs.read("pictures/exact.exr"))
vfs.write("bytes copy.png", vfs.read("pictures/bytes.png"))
local exact, bytes = asset.resolve("exact copy", "texture"), asset.resolve("bytes copy", "texture")
expect(exact:handle():read():wait():result(), picture:read():wait():result())
expect(buffer.tostring(bytes:handle():read():wait():resultBytes()), "\0\64\255\255\0\255\153\0")
expect({ bytes:handle().guid, compute.diagnose(bytes.guid).resource.format }, { bytes.guid, "rgba8" })
expect(asset.dependencies(), { "made", "exact copy", "bytes copy" })

picture:save("encoded.png", { srgb = true })
local encoded = asset.resolve("encoded", "texture"):handle()
expect(buffer.tostring(encoded:read():wait():resultBytes()), "\0\137\255\255\0\255\203\0")

vfs.write("cut.png", string.sub(vfs.read("pictures/bytes.png"), 1, 45))
local cut = asset.resolve("cut", "texture")
for _, refused in
	{
		{ cut.handle, cut },
		{ picture.save, picture, "../outside.png" },
		{ picture.save, picture, "picture.jpg" },
		{ picture.save, picture, "picture.exr", { srgb = true } },
		{ picture.save, picture, "picture.png", { srgb = 1 } },
		{ vfs.write, "../outside.txt", "" },
		{ vfs.read, "../outside.txt" },
	}
do
	assert(not pcall(table.unpack(refused)), "accepted")
end
