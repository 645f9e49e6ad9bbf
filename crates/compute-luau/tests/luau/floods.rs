//! In a host's own Luau state and under its limits, each call that is made without end is refused,
//! stays refused without adding to the queue, and leaves the runtime working.

use std::sync::Arc;

use compute_gpu::{DeviceOptions, Headless, Limits};
use compute_luau::mlua::{self, Lua};
use compute_luau::{Surface, Yielder};
use compute_runtime::HeadlessRuntime;
use compute_runtime::assets::{self, MemoryStore};

const QUEUED_CALLS: u64 = 200;

const PRELUDE: &str = "
    a = asset.resolve('a')
    source, data = a:getSource(), a:createBuffer('data', { size = 4, readback = true })
    triangle = { positions = { 0, 0, 0, 1, 0, 0, 0, 1, 0 } }
    job = { executor = { kind = 'compute', shader = a, buffers = { data }, workgroups = 1 } }
    pass = { shader = a, bind = { data = data }, workgroups = 1 }";

struct Yield;

impl Yielder for Yield {
    fn next_frame(&self, lua: &Lua) -> mlua::Result<mlua::Function> {
        lua.load("coroutine.yield").eval()
    }
}

fn own_state() -> (HeadlessRuntime, Lua) {
    compute_testing::claim_device();
    let mut limits = Limits::default();
    (limits.queued_calls, limits.variants) = (QUEUED_CALLS, 3);
    (limits.programs, limits.jobs, limits.reports) = (16, 128, 64);
    let (device, queue) = compute_gpu::open_device(DeviceOptions::default()).unwrap();
    let store = MemoryStore::new();
    store.insert(
        "a.computeShader/bindings.yaml",
        "bindings: [{ name: data }]\nspecialize: [{ name: X, kind: source, default: '1' }]",
    );
    store.insert(
        "a.computeShader/shader.wgsl",
        "@compute @workgroup_size(1) fn main() { data[0] = f32(X); }",
    );
    let gpu = Headless::new(&device, &queue, limits);
    let host = HeadlessRuntime::new(gpu, Arc::new(store), assets::Limits::default());
    let lua = Lua::new();
    let surface = Surface::new(&lua, host.runtime(), &Yield).unwrap();
    surface.install(&lua.globals()).unwrap();
    for (name, module) in surface.builtin_modules() {
        lua.globals().set(name, module).unwrap();
    }
    lua.load(PRELUDE).exec().unwrap();
    (host, lua)
}

#[test]
fn each_flood_is_refused_by_the_name_of_its_limit() {
    for (call, limit) in [
        ("data:write({ i })", "queued_calls"),
        ("data:read()", "queued_calls"),
        (
            "a:createBuffer(`b{i}`, { size = 4 }):destroy()",
            "queued_calls",
        ),
        (
            "a:program():variant():run({ n = 1, inputs = { data = data } })",
            "queued_calls",
        ),
        ("renderer.mesh.create(triangle):destroy()", "queued_calls"),
        ("compute_abi.table({ data }):destroy()", "queued_calls"),
        ("renderer.addPass(pass):remove()", "queued_calls"),
        (
            "a:program():variant({ specialize = { X = i } })",
            "variants",
        ),
        ("a:release() a:compile()", "programs"),
        (
            "a:release() a:dispatch({ buffers = { data }, workgroups = 1 })",
            "programs",
        ),
        ("a:release() coroutine.wrap(a.usage)(a)", "programs"),
        ("a:setSource(`{source} // {i}`)", "programs"),
        (
            "vfs.write('a.computeShader/shader.wgsl', `{source} // {i}`)",
            "programs",
        ),
        ("compute.registerShader('b', `// {i}`)", "programs"),
        (
            "compute_algorithms.compact(data, { where = `v > {i}.0` })",
            "programs",
        ),
        ("jobs.register(job)", "jobs"),
        ("renderer.addPass(pass)", "jobs"),
        ("coroutine.wrap(compute.memoryReport)()", "reports"),
    ] {
        let (host, lua) = own_state();
        let flood = format!(
            "local refusal
            for i = 1, 400 do
                local ok, problem = pcall(function() {call} end)
                refusal = refusal or (not ok and tostring(problem))
            end
            return refusal or 'none'"
        );
        let refusal: String = lua.load(flood).eval().unwrap();
        assert!(refusal.contains(&format!("`{limit}`")), "{call}: {refusal}");
        // One call may be several commands.
        let queued = host.runtime().client().queued_calls();
        assert!(queued < QUEUED_CALLS + 10, "{call}: {queued}");
    }
}

#[test]
fn a_refusal_ends_with_its_cause() {
    let (mut host, lua) = own_state();
    let fill = "kept = {} while pcall(function() table.insert(kept, jobs.register(job)) end) do end
        assert(not pcall(a.setSource, a, ''))
        assert(a:getSource() == source, 'a refused edit was written')
        for _, job in kept do job:cancel() end
        a:dispatch({ buffers = { data }, workgroups = 1 })
        read = data:read()";
    lua.load(fill).exec().unwrap();
    host.drain();
    assert_eq!(lua.load("read:result()[1]").eval::<f64>().unwrap(), 1.0);
}

#[test]
fn the_surface_raises_when_the_hosts_state_has_no_memory_or_stack_left() {
    for (body, room, told) in [
        (
            "kept = { kept, a:getBindings(), compute.observe(), a:getSource() }",
            4 << 20,
            "memory",
        ),
        (
            "local function f() a:status() return 1 + f() end error(select(2, pcall(f)))",
            256 << 20,
            "stack overflow",
        ),
    ] {
        let (_host, lua) = own_state();
        lua.set_memory_limit(lua.used_memory() + room).unwrap();
        let ended = lua.load(format!("while true do {body} end")).exec();
        let error = ended.unwrap_err().to_string();
        assert!(error.contains(told), "{body}: {error}");
    }
}
