--!strict
-- Writes a shader folder, whose `main` runs `statements` with the invocation's index in `i`.
return function(name: string, bindings: string, statements: string): ComputeShader
	vfs.write(`{name}.computeShader/bindings.yaml`, bindings)
	vfs.write(
		`{name}.computeShader/shader.wgsl`,
		`@compute @workgroup_size(1)\nfn main(@builtin(global_invocation_id) id: vec3<u32>) \{\nlet i = id.x;\n{statements}\n}`
	)
	return asset.resolve(name, "computeShader")
end
