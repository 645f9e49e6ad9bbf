//! Variants and algorithms on a device that takes the place of a lost one.

use compute_abi::{AlgorithmPath, Algorithms, RunArgs, Sort};
use compute_gpu::{DeviceOptions, Headless};

use crate::rig::{Rig, out};

#[test]
fn a_variant_and_a_sort_work_on_a_new_device_with_fewer_features() {
    compute_testing::claim_device();
    let mut rig = Rig {
        gpu: Headless::open(DeviceOptions::default()).unwrap(),
    };
    let (triple, algorithms) = (
        rig.tripler(),
        Algorithms::new(rig.gpu.client(), AlgorithmPath::Tuned),
    );
    let values = Vec::from_iter((0..5000u32).map(|at| at * 7919 % 5003));
    let mut expected = Vec::from_iter(values.iter().map(|value| value * 3));
    expected.sort_unstable();
    for path in [AlgorithmPath::Tuned, AlgorithmPath::Portable] {
        assert_eq!(algorithms.path(), path);
        let src = rig.words("src", &values);
        let run = triple.run(RunArgs::new(5000).input("src", &src)).unwrap();
        algorithms.sort(out(&run), Sort::default()).unwrap();
        assert_eq!(rig.read(out(&run)), expected);

        rig.gpu.device().destroy();
        let (device, queue) = compute_gpu::open_device(DeviceOptions::portable(true)).unwrap();
        rig.gpu.attach(&device, &queue);
    }
}
