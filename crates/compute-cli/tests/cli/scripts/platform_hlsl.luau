--!strict
-- WGSL that has no direct counterpart in HLSL, or none that FXC takes.

local Kit = require("./kit")
local expect = (require("@builtin::modules.expect") :: Expect).equal

local BINDINGS = "bindings:\n  - { name: data, element: u32 }\n"

Kit.case("a copy of the input struct has the number of workgroups", function()
	local shader = Kit.files(
		"grid",
		BINDINGS,
		[[
		struct Grid { @builtin(workgroup_id) id: vec3u, @builtin(num_workgroups) count: vec3u }
		fn code(grid: Grid) -> u32 { return 100u * grid.count.x + 10u * grid.count.y + grid.count.z; }
		@compute @workgroup_size(1) fn main(grid: Grid) {
			var copy = grid;
			data[copy.id.x + copy.count.x * copy.id.y] = code(grid);
		}]]
	)
	local data = Kit.buffer("u32", 6)
	shader:dispatch({ buffers = { data }, workgroups = { 3, 2, 1 } })
	expect(Kit.read(data), table.create(6, 321))
end)

--- Runs `statements` with 1 and 2 in `a` and `b`, where no compiler can know that.
local function stores(name: string, declarations: string, statements: string, wanted: { number })
	Kit.case(`a store at a computed index of {name}`, function()
		local body = `let a = data[0]; let b = i32(data[1]); var result: vec4u;\n{statements}\n`
			.. "for (var k = 0; k < 4; k++) { data[k] = result[k]; }"
		local shader = Kit.shader((string.gsub(name, "%W", "_")), BINDINGS, body, declarations)
		local data = Kit.buffer("u32", 4, { 1, 2, 0, 0 })
		shader:dispatch({ buffers = { data }, workgroups = 1 })
		expect(Kit.read(data), wanted)
	end)
end

stores("a vector", "", "result[a] = 5u; result[b] += 6u; result[a + 2u]++;", { 0, 5, 6, 1 })
stores("a vector in a loop", "", "for (var k = 0; k <= b; k++) { result[k] = a + u32(k); }", { 1, 2, 3, 0 })
stores(
	"a matrix",
	"",
	"var m: mat3x4f; m[b] = vec4f(7); m[b][a] = 8; m[a][0] = 9; m[2][3u * a] = 4; result = vec4u(m[1] + m[2]);",
	{ 16, 8, 7, 4 }
)
stores(
	"a matrix of two rows in a struct",
	"struct Frame { turn: mat3x2f }",
	"var f: Frame; f.turn[b] = vec2f(3); f.turn[a][a] = 4; result = vec4u(vec4f(f.turn[1], f.turn[2]));",
	{ 0, 4, 3, 3 }
)
stores(
	"private and workgroup memory",
	"var<private> own: array<vec4u, 3>; var<workgroup> common_lanes: array<vec4u, 3>;",
	"own[b][a] = 3u; common_lanes[a][b] = 4u; result = own[2] + common_lanes[1];",
	{ 0, 3, 4, 0 }
)
stores(
	"a pointer",
	"fn put(to: ptr<function, vec4u>, at: u32) { (*to)[at] = 5u; } fn fill(to: ptr<function, vec4f>) { *to = vec4f(1); }",
	"put(&result, a); var m: mat3x4f; fill(&m[b]); result += vec4u(m[2]);",
	{ 1, 6, 1, 1 }
)
stores(
	"an array in a struct",
	"struct Stack { len: u32, items: array<u32, 4> }",
	"var s: Stack; for (var k = 0; k < b; k++) { s.items[s.len + a] = 7u; s.len++; }\n"
		.. "result = vec4(s.items[0], s.items[1], s.items[2], s.items[3]);",
	{ 0, 7, 7, 0 }
)
stores(
	"an array in an array of structs",
	"struct Row { items: array<u32, 4> }",
	"var rows: array<Row, 3>; for (var k = 0; k < b; k++) { rows[b].items[u32(k) + a] = 7u; }\n"
		.. "result = vec4(rows[2].items[0], rows[2].items[1], rows[2].items[2], rows[1].items[1]);",
	{ 0, 7, 7, 0 }
)

Kit.finish()
