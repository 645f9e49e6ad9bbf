//! Rigs with a chosen kind of kernel tuning.

use compute_gpu::{DeviceOptions, Headless, KernelTuning, Limits, open_device};

use crate::rig::Rig;

impl Rig {
    pub(crate) fn tuning(when: KernelTuning) -> Self {
        compute_testing::claim_device();
        let (device, queue) = open_device(DeviceOptions::portable(true)).unwrap();
        let mut limits = Limits::default();
        limits.kernel_tuning = when;
        Self {
            gpu: Headless::new(&device, &queue, limits),
        }
    }

    /// How many launches have taken a tuned pipeline, once all have been made.
    pub(crate) fn tuned(&mut self) -> u64 {
        self.gpu.drain();
        self.gpu.renderer().stats().tuned_dispatches
    }
}

/// Runs `test` with tuning off and always on. It returns how many of its launches can be tuned.
pub(crate) fn off_and_on(test: impl Fn(&mut Rig) -> u64) {
    for when in [KernelTuning::Off, KernelTuning::Always] {
        let mut rig = Rig::tuning(when);
        let tunable = test(&mut rig);
        let expected = if when == KernelTuning::Off {
            0
        } else {
            tunable
        };
        assert_eq!(rig.tuned(), expected, "{when:?}");
    }
}
