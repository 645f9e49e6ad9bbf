--!strict
-- A failure's remedy is spelled as a script would write it.
local expect = require("@builtin::modules.expect") :: Expect
local Kit = require("./kit")

local function fails(yaml: string, body: string, call: (shader: ComputeShader) -> any, remedy: string)
	Kit.case(remedy, function()
		local shader = Kit.compiled(Kit.shader(`remedy{#remedy}`, yaml, body))
		shader:dispatchEx(call(shader))
		Kit.frames(2)
		local reason = assert(shader:status()[1].lastError, "it did not fail")
		expect.equal(string.sub(reason, -#remedy), remedy)
	end)
end

fails("bindings: []", "", function()
	return { workgroups = { 4, 0 } }
end, "so nothing would run; pass a count computed from data through math.max(1, ...)")

fails("bindings: [{ name: it, kind: storage3d, format: rgba8 }]", "", function(shader)
	local volume = shader:createTexture3D("volume", { width = 1, height = 1, depth = 1, format = "rgba8" })
	return { resources = { { kind = "texture3d", name = volume } }, workgroups = 1 }
end, "; make it with `storage = true`")

fails("bindings: [{ name: it, kind: texture2d }]", "", function()
	return { resources = { { kind = "texture2d", name = "a guid" } }, workgroups = 1 }
end, "has that key or name; a texture asset has none until its `handle()` is called")

fails("bindings: [{ name: it, kind: texture2d }]", "", function()
	return { resources = { { kind = "scene_depth" } }, workgroups = 1 }
end, "from renderer.setCamera, and a host that draws the scene")

Kit.case("a linear sampler on a texture that the device cannot filter", function()
	local shader = Kit.shader(
		"sample",
		"bindings: [{ name: image, kind: texture2d }, { name: smp, kind: sampler }, { name: dst }]",
		"dst[0] = textureSampleLevel(image, smp, vec2(0.5), 0.0).x;"
	)
	local image = shader:createStorageTexture2D("image", { width = 1, height = 1, format = "r32f" })
	local sampler, dst = shader:createSampler("smp", { filter = "linear" }), Kit.floats({ 1 })
	shader:dispatchEx({
		resources = {
			{ kind = "storage2d", name = image },
			{ kind = "sampler", name = sampler },
			{ kind = "buffer", name = dst },
		},
		workgroups = 1,
	})
	expect.raises(function()
		Kit.read(dst)
	end, 'which this device cannot filter; use `filter = "nearest"`')
end)

Kit.finish()
