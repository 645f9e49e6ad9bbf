//! The depth and the materials that the command draws, held to geometry worked out by hand.

use crate::support::Project;

const BINDINGS: &str = "bindings:
  - { name: depth, kind: texture_depth }
  - { name: material, kind: texture2d, sample: uint }
  - { name: camera, element: ZeroCamera, array: false, access: read }
  - { name: seen, element: vec2f }";

/// For each pixel, the world's z and the number in the material channel.
const BODY: &str = "@compute @workgroup_size(1)
fn main(@builtin(global_invocation_id) id: vec3<u32>) {
    let size = textureDimensions(depth);
    let place = (vec2f(id.xy) + 0.5) / vec2f(size) * vec2(2.0, -2.0) + vec2(-1.0, 1.0);
    let world = camera.inverse_view * camera.inverse_projection * vec4(place, textureLoad(depth, id.xy, 0), 1.0);
    let index = dot(textureLoad(material, id.xy, 0), vec4(1u, 1u << 8u, 1u << 16u, 1u << 24u));
    seen[id.y * size.x + id.x] = vec2(round(world.z / world.w), f32(index));
}";

/// With a field of 90 degrees from z = 4, each of the 4 by 2 pixels covers 4 by 4 of the plane z = 0.
const SCRIPT: &str = r#"
local look, push, raw = asset.resolve("look"), asset.resolve("push"), asset.resolve("raw")
local seen = look:createBuffer("seen", { type = "vec2", len = 8, readback = true })
local function show() print(table.concat(seen:read():wait():result(), " ")) end
local function square(layout)
    return renderer.mesh.create({ positions = { -1, -1, 0, 1, -1, 0, 1, 1, 0, -1, 1, 0 }, indices = { 0, 1, 2, 0, 2, 3 }, layout = layout })
end
local function add(mesh, x, y, z, wide, roughness)
    return renderer.scene.add({ mesh = mesh, transform = { wide, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, x, y, z, 1 }, material = { roughness = roughness } })
end
local camera = { position = { 0, 0, 4 }, target = { 0, 0, 0 }, fov = 90, width = 4, height = 2, near = 1, far = 13 }
renderer.setCamera(camera)
local bind = { depth = "@scene.depth", material = "@scene.material", camera = "@scene.camera", seen = seen }
local pass = renderer.addPass({ shader = look, bind = bind, workgroups = { 4, 2 } })
task.wait()
show()

local full, packed = square("full"), square("packed")
for index = 1, 299 do add(full, 0, 0, 9, 1, index) end
add(full, -4, 2, 0, 3, 0)
local mirrored = add(packed, 6, -2, 0, -1, 1)
add(full, -1, 1, 2, 0.5, 2)
task.wait()
show()

push:dispatchOnVertices({ model = packed, workgroups = 4 })
task.wait()
show()

pass:remove()
camera.width, camera.height = 1, 1
camera.position, camera.target = { 6, -2, 3 }, { 6, -2, 0 }
renderer.setCamera(camera)
for index = 0, 1 do
    raw:dispatchEx({ resources = { { kind = "scene_depth" }, { kind = "buffer", name = seen } }, workgroups = 1, params = { at = index } })
    mirrored:remove()
end
print(string.format("%.4f %.4f", table.unpack(seen:read(0, 1):wait():result())))
"#;

#[test]
fn passes_and_dispatches_see_the_scene_as_earlier_calls_left_it() {
    let project = Project::new();
    let shaders = [
        ("look", BINDINGS, BODY),
        (
            "push",
            "bindings: [{ name: mesh, kind: vertices }]",
            "@compute @workgroup_size(1) fn main(@builtin(global_invocation_id) id: vec3<u32>) {
                zeroSetVertexPosition(id.x, zeroVertexPosition(id.x) * 3.0 - vec3(0.0, 0.0, 1.0)); }",
        ),
        (
            "raw",
            "bindings: [{ name: depth, kind: texture2d }, { name: data }]\nparams: [{ name: at, type: int }]",
            "@compute @workgroup_size(1) fn main() { data[params.at] = textureLoad(depth, vec2(0), 0).x; }",
        ),
    ];
    for (name, bindings, body) in shaders {
        project.shader(&format!("{name}.computeShader"), body);
        project.write(&format!("{name}.computeShader/bindings.yaml"), bindings);
    }
    project.write("main.luau", SCRIPT);
    let expected = [
        "-9 0 -9 0 -9 0 -9 0 -9 0 -9 0 -9 0 -9 0",
        "0 300 2 2 -9 0 -9 0 -9 0 -9 0 -9 0 0 1",
        "0 300 2 2 -9 0 -9 0 -9 0 -9 0 -9 0 -1 1",
        // Four from the camera: 13 / 12 * (1 - 1 / 4).
        "0.8125 1.0000",
    ];
    for flags in [&["--deny-failures"][..], &["--deny-failures", "--portable"]] {
        let ran = project
            .compute(&[&["run", "main.luau"], flags].concat())
            .exits(0);
        assert_eq!(Vec::from_iter(ran.stdout.lines()), expected);
    }
}

#[test]
fn progress_goes_to_stderr_a_tenth_at_a_time_when_no_terminal_reads_it() {
    let project = Project::new();
    project.write(
        "main.luau",
        r#"for done = 75, 120 do progress(done, 100, "work\27[2J") end progress(0 / 0, 0)"#,
    );
    let ran = project.compute(&["run", "main.luau"]).exits(0);
    let lines = Vec::from_iter(
        ran.stderr
            .lines()
            .map(|line| line.rsplit(' ').next().unwrap()),
    );
    assert_eq!(
        (&*ran.stdout, lines),
        ("", vec!["70%", "80%", "90%", "100%", "100%"])
    );
    assert!(ran.stderr.starts_with("work") && !ran.stderr.contains('\x1b'));
}
