--!strict
local expect = (require("@builtin::modules.expect") :: Expect).equal
local affine = asset.resolve("affine", "computeShader")

expect(compute.observe(), { published = false, resources = {}, totals = { count = 0, bytes = 0 } })
expect(compute.diagnose("any"), { key = "any", exists = false, reason = "notPublished" })
task.wait()
expect(compute.observe(), { published = true, resources = {}, totals = { count = 0, bytes = 0 } })

local old = affine:createBuffer("data", { size = 8 })
local new = affine:createBuffer("data", { size = 40, usage = { "readback" } })
substrate.createBuffer({ name = "bare", size = 4 })
expect(compute.diagnose(new.key).reason, "ownerAbsent")
old:destroy()
affine:dispatch({ buffers = { new }, workgroups = 1 })
new:read():wait()

local seen = {}
for key, reason in
	{
		[new.key] = "resident",
		[old.key] = "replaced",
		[`{affine.guid}::date#1`] = "nameUnused",
		["nobody::data#1"] = "ownerAbsent",
		["typo"] = "unowned",
	}
do
	local diagnosis = compute.diagnose(key)
	expect({ diagnosis.reason, diagnosis.exists }, { reason, reason == "resident" })
	table.insert(seen, reason)
end
table.insert(seen, "notPublished")
local reasons = compute.absentReasons()
table.sort(seen)
table.sort(reasons)
expect(reasons, seen)
expect(compute.diagnose(old).current, new.key)

local row = compute.diagnose(new.key).resource
expect({ row.key, row.kind, row.bytes, row.createdFrame }, { new.key, "buffer", 40, 2 })
expect(row.owner, { shader = affine.guid, name = "data", serial = 2 })
assert(type(row.usage) == "number" and table.find(row.usageNames, "readback"), "usage")
expect(compute.diagnose("bare").resource.owner, { name = "bare" })

for _, shader in { affine, affine.guid, "affine" } do
	local rows = compute.resources(shader)
	expect({ #rows, rows[1].key, rows[1].bytes, rows[2] }, { 2, `{affine.guid}::__params`, 16, row })
end
expect(compute.resources("count"), {})

local memory = renderer.gpuMemory()
expect(compute.observe().totals, { count = 3, bytes = 60 })
expect({ memory.compute, memory.total }, { 60, 60 + memory.pools + memory.staging })
assert(memory.staging > 0, "staging is reported")

local function document(path: string): string
	return (string.gsub(vfs.read(`/zero/runtime/compute{path}`), "%s", ""))
end
expect(document("/totals"), '{"count":3,"bytes":60}')
expect(document(""), `\{"published":true,"resources":{document("/resources")},"totals":{document("/totals")}}`)
assert(string.find(document("/resources"), new.key, 1, true), "the rows are served")
assert(require("@builtin::modules.compute_observe").observe == compute.observe, "also a module")
