--!strict
-- A handle of each declared type. Runs in an empty folder, and is given the kernel ABI.
local abi: ComputeAbi = ...

local ONE_BLACK_PIXEL = "\137PNG\13\10\26\10\0\0\0\13IHDR\0\0\0\1\0\0\0\1\8\0\0\0\0\58\126\155U"
	.. "\0\0\0\10IDATx\156c\96\0\0\0\2\0\1H\175\164q"
	.. "\0\0\0\0IEND\174B\96\130"
vfs.write("picture.png", ONE_BLACK_PIXEL)
local shader = asset.resolve("@builtin::shaders.compute_double", "computeShader")
local data = shader:createBuffer("data", { type = "f32", len = 1, readback = true })
local mesh = renderer.mesh.create({ positions = { 0, 0, 0, 1, 0, 0, 0, 1, 0 } })
local variant = shader:program():variant()
local pair = shader:createTextureHistory("pair", { width = 1, height = 1, format = "rgba8" })

return {
	ColumnTable = abi.table({ { buffer = data } }),
	ComputeBuffer = data,
	ComputePass = renderer.addPass({ shader = shader, bind = { data = data }, workgroups = 1 }),
	ComputeProgram = shader:program(),
	ComputeRun = variant:run({ n = 1, inputs = { data = data } }),
	ComputeSampler = shader:createSampler("sampler"),
	ComputeShader = shader,
	ComputeTexture = pair,
	ComputeVariant = variant,
	HistorySide = pair.previous,
	Job = jobs.register({ executor = { kind = "compute", shader = shader, buffers = { data }, workgroups = 1 } }),
	Mesh = mesh,
	Readback = data:read(),
	SceneObject = renderer.scene.add({ mesh = mesh }),
	TextureAsset = asset.resolve("picture", "texture"),
}
