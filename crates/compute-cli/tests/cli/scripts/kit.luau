--!strict
-- What the scripts about failures, lifetimes, types and counts share. They run in an empty folder,
-- and write their own shaders into it.

local Kit = {}

local problems: { string } = {}

--- Runs one case to its end or its first error, which `Kit.finish` reports.
function Kit.case(name: string, body: () -> ())
	local ok, why = pcall(body :: any)
	if not ok then
		table.insert(problems, `{name}: {why}`)
	end
end

function Kit.finish()
	if #problems > 0 then
		error(table.concat(problems, "\n"), 0)
	end
	print("all cases hold")
end

function Kit.frames(count: number)
	for _ = 1, count do
		task.wait()
	end
end

--- The state once no program of the shader is compiling. A launch waits only for its own.
function Kit.settled(shader: ComputeShader): string
	while compute.programState(shader) == "pending" do
		task.wait()
	end
	return (compute.programState(shader))
end

--- Waits for a compile. The answer is only its state, so no dispatch made later is seen by it.
function Kit.compiled(shader: ComputeShader): ComputeShader
	shader:compile()
	Kit.settled(shader)
	return shader
end

--- A shader with these two files.
function Kit.files(name: string, yaml: string, wgsl: string): ComputeShader
	vfs.write(`{name}.computeShader/README.md`, "A shader under test.")
	vfs.write(`{name}.computeShader/bindings.yaml`, yaml)
	vfs.write(`{name}.computeShader/shader.wgsl`, wgsl)
	return asset.resolve(name, "computeShader")
end

--- An entry point that has its ids in `id` and its index in `i`.
function Kit.entry(name: string, size: string, statements: string): string
	local start = `@compute @workgroup_size({size}) fn {name}(@builtin(global_invocation_id) id: vec3u)`
	return `{start} \{ let i = id.x; {statements} }\n`
end

--- A shader whose `main` has its index in `i`, and `statements` on line 4.
function Kit.shader(name: string, yaml: string, statements: string, declarations: string?): ComputeShader
	local main = "@compute @workgroup_size(1)\nfn main(@builtin(global_invocation_id) id: vec3<u32>) {"
	return Kit.files(name, yaml, `{main}\nlet i = id.x;\n{statements}\n}\n{declarations or ""}`)
end

--- A readable buffer, which no name keeps alive once another is made.
function Kit.buffer(element: string, len: number, values: {}?): ComputeBuffer
	local result = substrate.createBuffer({ name = "kit", type = element, len = len, readback = true })
	if values then
		result:write(values)
	end
	return result
end

function Kit.floats(values: { number }): ComputeBuffer
	return Kit.buffer("f32", #values, values)
end

function Kit.read(resource: any): { any }
	return resource:read():wait():result()
end

function Kit.triangle(height: number?): Mesh
	local y = height or 0
	return renderer.mesh.create({ positions = { -1, y, -1, 0, y, 1, 1, y, -1 } })
end

--- Gives a compiled shader from `src` to `dst`, with or without a binding for a mesh.
export type Kernel = (takesMesh: boolean) -> ComputeShader

export type KernelOptions = { src: string?, dst: string?, declarations: string? }

--- `src` and `dst` are further keys of those two bindings.
function Kit.kernel(name: string, statements: string, options: KernelOptions?): Kernel
	local given: KernelOptions = options or {}
	local shaders: { [boolean]: ComputeShader } = {}
	return function(takesMesh)
		if not shaders[takesMesh] then
			local yaml = "bindings:\n"
				.. `  - \{ name: src, access: read, {given.src or "element: f32"} }\n`
				.. `  - \{ name: dst, count: n, {given.dst or "element: f32"} }\n`
				.. (if takesMesh then "  - { name: mesh, kind: vertices, access: read }\n" else "")
			local identity = if takesMesh then `{name}_on_mesh` else name
			shaders[takesMesh] = Kit.compiled(Kit.shader(identity, yaml, statements, given.declarations))
		end
		return shaders[takesMesh]
	end
end

--- Runs a kernel once over all of `dst`, and gives the shader that it used.
export type Call = (kernel: Kernel, src: ComputeBuffer, dst: ComputeBuffer) -> ComputeShader

local function entries(src: ComputeBuffer, dst: ComputeBuffer): { ResourceEntry }
	return { { kind = "buffer", name = src }, { kind = "buffer", name = dst } }
end

local launches: { [string]: (ComputeShader, ComputeBuffer, ComputeBuffer) -> () } = {
	launch = function(shader, src, dst)
		shader:launch({ src = src, dst = dst }, { over = dst.len })
	end,
	["launch of workgroups"] = function(shader, src, dst)
		shader:launch({ src = src, dst = dst }, { workgroups = dst.len })
	end,
	["job with args"] = function(shader, src, dst)
		local job = jobs.register({ executor = { shader = shader, args = { src = src, dst = dst }, over = dst.len } })
		task.wait()
		job:cancel()
	end,
	["pass with args"] = function(shader, src, dst)
		local pass = renderer.addPass({ shader = shader, args = { src = src, dst = dst }, over = dst.len })
		task.wait()
		pass:remove()
	end,
	dispatch = function(shader, src, dst)
		shader:dispatch({ buffers = { src, dst }, workgroups = dst.len })
	end,
	dispatchEx = function(shader, src, dst)
		shader:dispatchEx({ resources = entries(src, dst), workgroups = dst.len })
	end,
	dispatchOnVertices = function(shader, src, dst)
		shader:dispatchOnVertices({ model = Kit.triangle(), buffers = { src, dst }, workgroups = dst.len })
	end,
	indirect = function(shader, src, dst)
		local counts = substrate.createBuffer({ name = "counts", type = "u32", len = 3, usage = { "indirect" } })
		counts:write({ dst.len, 1, 1 })
		shader:dispatch({ buffers = { src, dst }, workgroups = { indirect = counts } })
	end,
	run = function(shader, src, dst)
		shader:program():variant():run({ n = dst.len, inputs = { src = src }, outputs = { dst = dst } })
	end,
	job = function(shader, src, dst)
		local job = jobs.register({
			executor = { kind = "compute", shader = shader, buffers = { src, dst }, workgroups = dst.len },
		})
		task.wait()
		job:cancel()
	end,
	pass = function(shader, src, dst)
		local pass = renderer.addPass({ shader = shader, bind = { src = src, dst = dst }, workgroups = dst.len })
		task.wait()
		pass:remove()
	end,
	["compute.dispatch"] = function(shader, src, dst)
		compute.dispatch(shader.identity, { buffers = { src, dst }, workgroups = dst.len })
	end,
	["compute.dispatchEx"] = function(shader, src, dst)
		compute.dispatchEx(shader.identity, { resources = entries(src, dst), workgroups = dst.len })
	end,
	["compute.dispatchOnVertices"] = function(shader, src, dst)
		local options = { model = Kit.triangle(), resources = entries(src, dst), workgroups = dst.len }
		compute.dispatchOnVertices(shader.identity, options)
	end,
}

--- Whether that kind of call fills `dst` as an output, and checks its resources at the call.
function Kit.fillsOutputs(kind: string): boolean
	return kind == "run" or string.find(kind, "launch") ~= nil or string.find(kind, "args") ~= nil
end

--- The call of that name.
function Kit.call(kind: string): Call
	return function(kernel, src, dst)
		local shader = kernel(string.find(kind, "OnVertices") ~= nil)
		launches[kind](shader, src, dst)
		return shader
	end
end

--- Makes a case for each kind of call.
function Kit.underEveryCall(name: string, body: (call: Call, kind: string) -> ())
	for kind in launches do
		Kit.case(`{name}, under {kind}`, function()
			body(Kit.call(kind), kind)
		end)
	end
end

return Kit
