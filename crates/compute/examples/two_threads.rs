//! A game thread makes the calls while a render thread owns the device's queue.

use compute::{BufferOptions, Builder, DeviceOptions, LaunchArgs, Runtime, wgpu};

type Error = Box<dyn std::error::Error + Send + Sync>;

fn game(runtime: &Runtime) -> Result<Vec<f64>, Error> {
    let double = runtime.resolve("@builtin::shaders.compute_double")?;
    let data = double.create_buffer("data", BufferOptions::new("f32", 3).readback())?;
    data.write(&[1.0, 2.0, 3.0], 0)?;
    for _ in 0..10 {
        double.launch(LaunchArgs::new().arg("data", &data))?;
        runtime.end_frame();
    }
    let readback = data.read()?;
    loop {
        runtime.end_frame();
        match readback.take()? {
            Some(result) => return Ok(result.numbers()),
            None => std::thread::yield_now(),
        }
    }
}

fn main() -> Result<(), Error> {
    let (device, queue) = compute::gpu::open_device(DeviceOptions::default())?;
    let (runtime, mut renderer) = Builder::new().build(&device, &queue);

    let game = std::thread::spawn(move || game(&runtime));
    while !game.is_finished() {
        queue.submit(renderer.record());
        device.poll(wgpu::PollType::wait_indefinitely())?;
    }
    println!(
        "{:?}",
        game.join().map_err(|_| "the game thread panicked")??
    );
    Ok(())
}
