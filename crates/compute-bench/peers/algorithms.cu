// CUB's algorithms over random `u32`, and a copy, which is the limit for them all.
#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_scan.cuh>
#include <cub/device/device_select.cuh>

#include "common.cuh"

struct IsOdd {
    __device__ bool operator()(uint32_t word) const { return word & 1; }
};

__global__ void fill(uint32_t* keys, uint32_t* indices) {
    uint32_t i = blockIdx.x * blockDim.x + threadIdx.x;
    keys[i] = hash(i);
    indices[i] = i;
}

__global__ void copy_vectors(const uint4* __restrict__ src, uint4* __restrict__ dst) {
    uint32_t i = blockIdx.x * blockDim.x + threadIdx.x;
    dst[i] = src[i];
}

// The time of a CUB call, which is given its scratch memory and that memory's size.
template <class Call>
double time_cub(Call call) {
    size_t bytes = 0;
    CHECK(call(nullptr, bytes));
    Array<char> scratch(bytes + 1);
    CHECK(call(scratch.data, bytes));
    return time_call([&] { CHECK(call(scratch.data, bytes)); });
}

template <class Test>
bool for_all(int n, Test test) {
    for (int i = 0; i < n; i++) {
        if (!test(i)) return false;
    }
    return true;
}

void measure(int n) {
    Array<uint32_t> keys(n), indices(n), out(n), values(n), count(1);
    fill<<<n / 256, 256, 0, STREAM>>>(keys.data, indices.data);
    std::vector<uint32_t> found(n);
    auto read_out = [&] { CHECK(cudaMemcpy(found.data(), out.data, 4ul * n, cudaMemcpyDeviceToHost)); };

    double micros = time_call([&] {
        copy_vectors<<<n / 1024, 256, 0, STREAM>>>((uint4*)keys.data, (uint4*)out.data);
    });
    read_out();
    micros = std::min(micros, time_call([&] {
        CHECK(cudaMemcpyAsync(out.data, keys.data, 4ul * n, cudaMemcpyDeviceToDevice, STREAM));
    }));
    report("cub", "copy", n, micros, for_all(n, [&](int i) { return found[i] == hash(i); }));

    micros = time_cub([&](void* scratch, size_t& bytes) {
        return cub::DeviceScan::InclusiveSum(scratch, bytes, keys.data, out.data, n, STREAM);
    });
    read_out();
    uint32_t sum = 0;
    report("cub", "scan", n, micros, for_all(n, [&](int i) { return found[i] == (sum += hash(i)); }));

    micros = time_cub([&](void* scratch, size_t& bytes) {
        return cub::DeviceReduce::Sum(scratch, bytes, keys.data, out.data, n, STREAM);
    });
    report("cub", "reduce", n, micros, out.at(0) == sum);

    micros = time_cub([&](void* scratch, size_t& bytes) {
        return cub::DeviceSelect::If(scratch, bytes, keys.data, out.data, count.data, n, IsOdd{}, STREAM);
    });
    read_out();
    uint32_t kept = 0;
    bool is_right = for_all(n, [&](int i) { return hash(i) % 2 == 0 || found[kept++] == hash(i); });
    report("cub", "compact", n, micros, is_right && count.at(0) == kept);

    // The hash is one to one, so no two keys are equal.
    auto rises = [&](int i) { return i == 0 || found[i - 1] < found[i]; };
    micros = time_cub([&](void* scratch, size_t& bytes) {
        return cub::DeviceRadixSort::SortKeys(scratch, bytes, keys.data, out.data, n, 0, 32, STREAM);
    });
    read_out();
    uint32_t sorted_sum = 0;
    for (uint32_t key : found) sorted_sum += key;
    report("cub", "sort_keys", n, micros, for_all(n, rises) && sorted_sum == sum);

    micros = time_cub([&](void* scratch, size_t& bytes) {
        return cub::DeviceRadixSort::SortPairs(
            scratch, bytes, keys.data, out.data, indices.data, values.data, n, 0, 32, STREAM);
    });
    read_out();
    auto origins = values.read();
    is_right = for_all(n, [&](int i) { return rises(i) && found[i] == hash(origins[i]); });
    report("cub", "sort_pairs", n, micros, is_right);
}

int main() {
    for (int power : {27, 25, 20, 17, 14, 12, 10}) measure(1 << power);
    return exit_code;
}
