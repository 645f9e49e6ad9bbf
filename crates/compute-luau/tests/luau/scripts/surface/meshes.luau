--!strict
-- Runs in an empty folder, which is its asset root.
local expect = (require("@builtin::modules.expect") :: Expect).equal
local shaderOf = require("./shader_of")

local lift = shaderOf(
	"lift",
	"bindings: [{ name: heights, access: read }, { name: mesh, kind: vertices }]\nparams: [{ name: by, default: 1 }]",
	"zeroSetVertexPosition(i, zeroVertexPosition(i) + vec3(0.0, heights[i] * params.by, 0.0));"
)
local heights = lift:createBuffer("heights", { type = "f32", len = 3 })
heights:write({ 1, 2, 3 })

local flat = renderer.mesh.create({ positions = { 0, 0, 0, 0, 0, 1, 1, 0, 0 } })
local packed = renderer.mesh.create({
	positions = { vector.zero, { 0, 0, 1 }, { x = 1, y = 0, z = 0 } },
	indices = { 0, 1, 2 },
	uvs = { vector.zero, { x = 1, y = 0 }, 0, 1 },
	layout = "packed",
})
expect({ flat.layout, flat.vertexCount, flat.triangleCount, flat.vertices.bytes }, { "full", 3, 1, 276 })
expect({ packed.vertices.bytes, packed.vertices:read():wait():resultU32()[14] }, { 96, 65535 })
assert(rawequal(flat:handle(), flat))
expect(renderer.mesh.bounds(packed), { min = { 0, 0, 0 }, max = { 1, 0, 1 } })
expect(renderer.mesh.boundsSource(flat.guid), "geometry")

lift:dispatchOnVertices({ model = flat:handle().guid, buffers = { heights }, workgroups = { 3 } })
compute.dispatchOnVertices("lift", { model = packed, buffers = { "heights" }, workgroups = 3, params = { by = -2 } })
while renderer.mesh.boundsSource(flat) ~= "compute" or renderer.mesh.boundsSource(packed) ~= "compute" do
	task.wait()
end
expect(renderer.mesh.bounds(flat.guid), { min = { 0, 1, 0 }, max = { 1, 3, 1 } })
expect((renderer.mesh.bounds(packed) :: any).min.y, -6)

flat:destroy()
lift:dispatchOnVertices({ model = flat, buffers = { heights }, workgroups = 3 })
task.wait()
local gone, fine = table.unpack(lift:status())
expect({ gone.target, gone.ok, gone.dispatches, flat:alive() }, { flat.guid, false, 2, false })
expect({ fine.target, fine.ok }, { packed.guid, true })
