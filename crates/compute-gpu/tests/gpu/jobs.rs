//! Dispatches that repeat on every frame never pile up.

use compute_gpu::{DeviceOptions, Dispatch, Filter, Limits, SamplerDesc, TextureDesc, Wrap};
use compute_schema::TextureFormat;

use crate::rig::*;

#[test]
fn a_headless_frame_waits_for_a_jobs_first_pipelines() {
    let mut rig = Rig::portable();
    let bindings =
        "bindings: [{ name: image, kind: texture2d }, { name: smp, kind: sampler }, { name: sum }]";
    let add = rig.pending(
        "add",
        kernel(
            bindings,
            "sum_set(i, sum_get(i) + textureSampleLevel(image, smp, vec2(0.0), 0.0).x);",
        ),
    );
    add.create_texture("image", TextureDesc::image(1, 1, TextureFormat::R32f))
        .unwrap()
        .write(&[1.0])
        .unwrap();
    add.create_sampler("smp", SamplerDesc::new(Filter::Nearest, Wrap::Clamp))
        .unwrap();
    let sum = rig.buffer("sum", "f32", 1);
    let call = job(&add, Dispatch::new(1).bind("image").bind("smp").bind(&sum));
    for frame in 1..=20 {
        add.dispatch(&call).unwrap();
        rig.gpu.frame();
        assert_eq!(
            (rig.gpu.client().frame(), add.totals().dispatches),
            (frame, frame)
        );
    }
    assert_eq!(rig.read::<f32>(&sum), [20.0]);
}

#[test]
fn a_job_runs_on_the_resident_program_while_its_shader_recompiles() {
    let mut rig = Rig::new();
    let add = rig.ready("add", adder(1));
    let data = rig.words("data", &[0]);
    add.compile(adder(100));
    let call = job(&add, over(&data));
    add.dispatch(&call).unwrap();
    rig.gpu.frame();
    assert_eq!(
        (add.state().as_str(), add.totals().dispatches),
        ("pending", 1)
    );
    rig.gpu.drain();
    add.dispatch(&call).unwrap();
    assert_eq!(rig.read::<u32>(&data), [101]);
}

#[test]
fn behind_a_compile_each_job_keeps_one_dispatch() {
    let (device, queue) = device(DeviceOptions::default());
    let (client, mut renderer) = compute_gpu::connect(&device, &queue, Limits::default());
    let add = client.create_program("add", "ADD");
    add.compile(adder(1));
    let data = add
        .create_buffer("data", compute_gpu::BufferDesc::bytes(4))
        .unwrap();
    let jobs = [(); 2].map(|()| job(&add, over(&data)));
    for _ in 0..10 {
        jobs.iter().for_each(|job| add.dispatch(job).unwrap());
        client.flush();
    }
    queue.submit(renderer.record());
    assert_eq!(
        (renderer.stats().blocked_commands, client.queued_calls()),
        (2, 2)
    );
    while !renderer.is_idle() {
        queue.submit(renderer.record());
        device
            .poll(compute_gpu::wgpu::PollType::wait_indefinitely())
            .unwrap();
    }
    assert_eq!(add.totals().dispatches, 2);
}

#[test]
fn a_job_keeps_its_bindings_through_an_edit() {
    let shader = |[first, second]: [&str; 2], (from, to)| {
        let bindings = format!(
            "bindings: [{{ name: {first}, element: u32 }}, {{ name: {second}, element: u32 }}]"
        );
        crate::rig::kernel(
            &bindings,
            &format!("if i == 0u {{ {to}[0] += {from}[0]; }}"),
        )
    };
    let mut rig = Rig::new();
    let program = rig.ready("add", shader(["src", "dst"], ("src", "dst")));
    let (src, dst) = (rig.words("src", &[5]), rig.words("dst", &[0]));
    let job = job(&program, over(&src).bind(&dst));
    let mut step = |edit| {
        program.compile(edit);
        rig.gpu.drain();
        program.dispatch(&job).unwrap();
        rig.gpu.drain();
        let failures = rig.gpu.client().failing().len();
        (rig.read::<u32>(&src)[0], rig.read::<u32>(&dst)[0], failures)
    };
    assert_eq!(step(shader(["src", "dst"], ("src", "dst"))), (5, 5, 0));
    assert_eq!(step(shader(["dst", "src"], ("src", "dst"))), (5, 10, 0));
    // A binding that is only renamed keeps its place.
    assert_eq!(step(shader(["src", "sum"], ("src", "sum"))), (5, 15, 0));
    // One that is renamed while another moves cannot be told.
    assert_eq!(step(shader(["sum", "src"], ("src", "sum"))), (5, 15, 1));
}
