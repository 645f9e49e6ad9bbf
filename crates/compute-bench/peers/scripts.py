"""Times CuPy's small launches and PyTorch's transfers, as lines for `--peers`."""

import json
import statistics
import time
from collections.abc import Callable

import cupy
import torch

LAUNCHES = 10_000
WARM_UP_ROUNDS = 3
ROUNDS = 11


def measure(peer: str, case: str, work: Callable[[], object], calls: int = 1) -> None:
    """Prints the median wall time of one of the `calls` in `work`, until the GPU is done."""
    seconds: list[float] = []
    for _ in range(WARM_UP_ROUNDS + ROUNDS):
        start = time.perf_counter()
        work()
        cupy.cuda.runtime.deviceSynchronize()
        seconds.append(time.perf_counter() - start)
    micros = statistics.median(seconds[WARM_UP_ROUNDS:]) * 1e6 / calls
    print(json.dumps({"peer": peer, "case": case, "us": micros}), flush=True)


def measure_launches() -> None:
    source = 'extern "C" __global__ void bump(float* data) { data[threadIdx.x] += 1.0f; }'
    kernel = cupy.RawKernel(source, "bump")
    arrays = [cupy.zeros(64, cupy.float32) for _ in range(100)]

    def launch_all() -> None:
        for index in range(LAUNCHES):
            kernel((1,), (64,), (arrays[index % 100],))

    measure("cupy", "dispatch", launch_all, LAUNCHES)
    expected = (WARM_UP_ROUNDS + ROUNDS) * LAUNCHES // 100
    assert all((array.get() == expected).all() for array in arrays)


def measure_transfers() -> None:
    source = torch.rand((64 << 20) // 4)
    on_gpu = torch.zeros_like(source, device="cuda")
    target = torch.zeros_like(source)
    measure("torch", "upload_64MiB", lambda: on_gpu.copy_(source))
    measure("torch", "download_64MiB", lambda: target.copy_(on_gpu))
    assert torch.equal(source, target)


if __name__ == "__main__":
    measure_launches()
    measure_transfers()
