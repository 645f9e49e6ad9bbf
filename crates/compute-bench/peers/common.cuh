// Inputs, timing and reporting for the CUDA peers. The inputs are those of `src/kernel/data.rs`.
#pragma once

#include <cuda_runtime.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <vector>

#define CHECK(call) check_status((call), __FILE__, __LINE__)

inline void check_status(cudaError_t status, const char* file, int line) {
    if (status == cudaSuccess) return;
    std::fprintf(stderr, "%s:%d: %s\n", file, line, cudaGetErrorString(status));
    std::exit(1);
}

// The stream of all work. It is ordered with copies on the default stream, and can be captured.
const cudaStream_t STREAM = cudaStreamPerThread;

// The words after which random data repeats.
constexpr size_t PERIOD = 65521;

__host__ __device__ inline uint32_t hash(uint32_t word) {
    word = (word ^ word >> 16) * 0x85ebca6bu;
    word = (word ^ word >> 13) * 0xc2b2ae35u;
    return word ^ word >> 16;
}

inline uint32_t random_word(uint32_t seed, size_t at) { return hash(seed << 16 | at % PERIOD); }

inline float fraction(uint32_t seed, size_t at) { return (random_word(seed, at) >> 16) / 65536.0f; }

// The first `len` values of `make`, which repeats as random data does.
template <class Make>
auto tiled(size_t len, Make make) {
    std::vector<decltype(make(0))> values(len);
    for (size_t at = 0; at < len; at++) values[at] = at < PERIOD ? make(at) : values[at - PERIOD];
    return values;
}

inline std::vector<float> fractions(uint32_t seed, size_t len) {
    return tiled(len, [=](size_t at) { return fraction(seed, at); });
}

// An array in the GPU's memory.
template <class T>
struct Array {
    T* data;
    size_t len;

    explicit Array(size_t len) : len(len) {
        CHECK(cudaMalloc(&data, len * sizeof(T)));
        CHECK(cudaMemset(data, 0, len * sizeof(T)));
    }

    // An array with the bytes of `values`.
    template <class U>
    explicit Array(const std::vector<U>& values) : Array(values.size() * sizeof(U) / sizeof(T)) {
        CHECK(cudaMemcpy(data, values.data(), len * sizeof(T), cudaMemcpyHostToDevice));
    }

    Array(const Array&) = delete;
    ~Array() { cudaFree(data); }

    T at(size_t index) const {
        T value;
        CHECK(cudaMemcpy(&value, data + index, sizeof(T), cudaMemcpyDeviceToHost));
        return value;
    }

    std::vector<T> read() const {
        std::vector<T> values(len);
        CHECK(cudaMemcpy(values.data(), data, len * sizeof(T), cudaMemcpyDeviceToHost));
        return values;
    }
};

// Back-to-back calls, captured as a graph.
class Graph {
    cudaGraphExec_t graph;

public:
    Graph(int calls, const std::function<void()>& call) {
        cudaGraph_t captured;
        CHECK(cudaStreamBeginCapture(STREAM, cudaStreamCaptureModeRelaxed));
        for (int i = 0; i < calls; i++) call();
        CHECK(cudaGetLastError());
        CHECK(cudaStreamEndCapture(STREAM, &captured));
        CHECK(cudaGraphInstantiate(&graph, captured, 0));
        CHECK(cudaGraphDestroy(captured));
    }

    Graph(const Graph&) = delete;
    ~Graph() { cudaGraphExecDestroy(graph); }

    // The median wall time of a replay in microseconds, until the GPU is done.
    double replay(int rounds) const {
        using Clock = std::chrono::steady_clock;
        std::vector<double> times;
        for (int round = 0; round < rounds; round++) {
            auto start = Clock::now();
            CHECK(cudaGraphLaunch(graph, STREAM));
            CHECK(cudaStreamSynchronize(STREAM));
            times.push_back(std::chrono::duration<double, std::micro>(Clock::now() - start).count());
        }
        std::sort(times.begin(), times.end());
        return times[rounds / 2];
    }
};

// The microseconds of one call among enough to fill 10 ms. The first use raises the GPU's clocks.
inline double time_call(const std::function<void()>& call) {
    static double warm_up = 600e3;
    double estimate = Graph(2, call).replay(3) / 2;
    int calls = std::clamp(int(std::ceil(10e3 / estimate)), 1, 1000);
    Graph graph(calls, call);
    while (warm_up > 0) warm_up -= graph.replay(1);
    graph.replay(2);
    return graph.replay(7) / calls;
}

// The exit code, which is 1 once a result has been wrong.
inline int exit_code = 0;

// Prints a line for `--peers`, unless the result was wrong. An `n` of 0 is left out.
inline void report(const char* peer, const char* name, size_t n, double micros, bool is_right) {
    if (!is_right) {
        std::fprintf(stderr, "%s %s is wrong, in %.3f us\n", peer, name, micros);
        exit_code = 1;
        return;
    }
    std::printf("{\"peer\": \"%s\", \"case\": \"%s\", ", peer, name);
    if (n > 0) std::printf("\"n\": %zu, ", n);
    std::printf("\"us\": %.3f}\n", micros);
    std::fflush(stdout);
}
