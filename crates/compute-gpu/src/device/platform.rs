//! What differs between a native device and a browser's.
//!
//! Natively there are threads, a call may wait, and wgpu's core lies beneath the device. A browser
//! has one thread that must never wait. It answers through promises, and takes shaders as text.

pub(crate) use target::{LossWatch, new_handle, run_future, shader_source};

/// Whether the program runs in a browser.
pub(crate) const IS_BROWSER: bool = cfg!(target_family = "wasm");

#[cfg(not(target_family = "wasm"))]
mod target {
    use std::borrow::Cow;
    use std::sync::Arc;
    use std::time::Duration;

    use compute_wgsl::naga::Module;

    use crate::model::GpuError;

    /// Watches a device for its loss, and leaves its one lost callback to the host.
    pub(crate) struct LossWatch(Option<Arc<wgpu::wgc::device::Device>>);

    impl LossWatch {
        pub(crate) fn of(device: &wgpu::Device) -> Self {
            Self(device.as_core())
        }

        #[inline]
        pub(crate) fn is_lost(&self) -> bool {
            self.0.as_ref().is_some_and(|core| !core.is_valid())
        }

        /// Polls, waiting for all submitted work for at most `patience`. `Device::poll` would panic
        /// on finding the device lost, which here only shows in [`is_lost`](Self::is_lost).
        pub(crate) fn poll(&self, device: &wgpu::Device, patience: Option<Duration>) {
            fn how<T>(timeout: Option<Duration>) -> wgpu::wgt::PollType<T> {
                timeout.map_or(wgpu::wgt::PollType::Poll, |_| wgpu::wgt::PollType::Wait {
                    submission_index: None,
                    timeout,
                })
            }
            // The one other error is the timeout.
            match &self.0 {
                Some(core) => drop(core.poll(how(patience))),
                None => drop(device.poll(how(patience))),
            }
        }
    }

    /// Another handle of the device, with a list of objects of its own.
    pub(crate) fn new_handle(device: &wgpu::Device) -> Option<wgpu::Device> {
        device.as_core().map(wgpu::Device::from_core)
    }

    /// Runs a future to its end, now.
    pub(crate) fn run_future(future: impl Future<Output = ()> + 'static) {
        pollster::block_on(future);
    }

    /// A module in the form that the device takes.
    pub(crate) fn shader_source(module: Module) -> Result<wgpu::ShaderSource<'static>, GpuError> {
        Ok(wgpu::ShaderSource::Naga(Cow::Owned(module)))
    }
}

#[cfg(target_family = "wasm")]
mod target {
    use std::sync::Arc;
    use std::sync::atomic::{AtomicBool, Ordering};
    use std::time::Duration;

    use compute_wgsl::naga::valid::{Capabilities, ValidationFlags, Validator};
    use compute_wgsl::naga::{Module, back::wgsl};

    use crate::model::GpuError;

    /// Watches a device for its loss. A browser calls every lost callback, so the host's stays.
    pub(crate) struct LossWatch(Arc<AtomicBool>);

    impl LossWatch {
        pub(crate) fn of(device: &wgpu::Device) -> Self {
            let is_lost = Arc::new(AtomicBool::new(false));
            let flag = is_lost.clone();
            device.set_device_lost_callback(move |_, _| flag.store(true, Ordering::Relaxed));
            Self(is_lost)
        }

        pub(crate) fn is_lost(&self) -> bool {
            self.0.load(Ordering::Relaxed)
        }

        /// Does nothing, since a browser polls its devices itself.
        pub(crate) fn poll(&self, _: &wgpu::Device, _: Option<Duration>) {}
    }

    /// Gives no other handle, since a browser's device keeps no list of objects.
    pub(crate) fn new_handle(_: &wgpu::Device) -> Option<wgpu::Device> {
        None
    }

    /// Starts a future once the caller has returned to the browser.
    pub(crate) fn run_future(future: impl Future<Output = ()> + 'static) {
        wasm_bindgen_futures::spawn_local(future);
    }

    /// A module as WGSL. wgpu would write the text too, but on a small stack. It also panics where
    /// naga cannot write, and naga leaves out the directives for subgroups.
    pub(crate) fn shader_source(module: Module) -> Result<wgpu::ShaderSource<'static>, GpuError> {
        let text = stacker::grow(compute_wgsl::COMPILE_STACK_BYTES, || write_wgsl(&module))?;
        Ok(wgpu::ShaderSource::Wgsl(text.into()))
    }

    fn write_wgsl(module: &Module) -> Result<String, GpuError> {
        // The author's filters are not written either. Uniformity was checked under them before.
        const SUBGROUPS: &str = "enable subgroups;\ndiagnostic(off, subgroup_uniformity);\n";
        let validate = |allowed| Validator::new(ValidationFlags::all(), allowed).validate(module);
        let (directives, info) = match validate(Capabilities::all() - Capabilities::SUBGROUP) {
            Ok(info) => ("", info),
            Err(_) => {
                let info = validate(Capabilities::all()).map_err(GpuError::refused)?;
                (SUBGROUPS, info)
            }
        };
        let text = wgsl::write_string(module, &info, wgsl::WriterFlags::empty());
        Ok(directives.to_owned() + &text.map_err(GpuError::refused)?)
    }
}
