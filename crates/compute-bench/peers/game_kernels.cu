// Plain, well-launched twins of the kernels in `src/cases/game_kernels`, with the same sizes, inputs
// and params. A twin is checked after its first call, and then timed at its best block shape.
#include <cuda_fp16.h>

#include <climits>

#include "common.cuh"

constexpr int STREAM_LEN = 4000000, GRID = 4096, VOLUME = 256, SCREEN_W = 3840, SCREEN_H = 2160;
constexpr float DT = 1.0f / 64;

using Shapes = std::vector<dim3>;
const Shapes ROWS = {dim3(256), dim3(128), dim3(512)};
const Shapes TILES = {dim3(32, 8), dim3(128, 2), dim3(16, 16), dim3(64, 8)};
const Shapes BRICKS = {dim3(32, 4, 2), dim3(128, 2, 1), dim3(64, 2, 4), dim3(8, 8, 4)};

dim3 cover(dim3 block, int x, int y = 1, int z = 1) {
    return dim3((x + block.x - 1) / block.x, (y + block.y - 1) / block.y, (z + block.z - 1) / block.z);
}

void measure(const char* name, const Shapes& shapes, std::function<void(dim3)> launch,
             std::function<bool()> check) {
    launch(shapes[0]);
    CHECK(cudaGetLastError());
    CHECK(cudaDeviceSynchronize());
    bool is_right = check();
    double best = 1e30;
    for (dim3 block : shapes) best = std::min(best, time_call([&] { launch(block); }));
    report("cuda", name, 0, best, is_right);
}

// Whether `test` holds for the first and the last of `len` indices, and for some random ones.
bool sampled(int len, std::function<bool(int)> test) {
    for (int i = 1; i <= 256; i++) {
        if (!test(hash(i) % len)) return false;
    }
    return test(0) && test(len - 1);
}

bool is_close(float found, float expected, float tolerance = 1e-4f) {
    return std::fabs(found - expected) <= tolerance * (1 + std::fabs(expected));
}

__device__ int id_x() { return blockIdx.x * blockDim.x + threadIdx.x; }
__device__ int id_y() { return blockIdx.y * blockDim.y + threadIdx.y; }
__device__ int id_z() { return blockIdx.z * blockDim.z + threadIdx.z; }
__host__ __device__ int clamped(int at, int len) { return max(0, min(at, len - 1)); }

// Streams

__global__ void saxpy(const float4* __restrict__ x, float4* __restrict__ y, float a, int n) {
    int i = id_x();
    if (i >= n) return;
    float4 u = x[i], v = y[i];
    y[i] = {a * u.x + v.x, a * u.y + v.y, a * u.z + v.z, a * u.w + v.w};
}

void measure_saxpy() {
    int n = STREAM_LEN / 4;
    Array<float> x(fractions(1, STREAM_LEN)), y(fractions(2, STREAM_LEN));
    auto launch = [&](dim3 block) {
        saxpy<<<cover(block, n), block, 0, STREAM>>>((float4*)x.data, (float4*)y.data, 0.75f, n);
    };
    auto is_right = [&](int i) { return is_close(y.at(i), 0.75f * fraction(1, i) + fraction(2, i)); };
    measure("saxpy", ROWS, launch, [&] { return sampled(STREAM_LEN, is_right); });
}

// Each particle is its position and life, and then its velocity and drag.
__global__ void particles(float4* __restrict__ all, float dt, int n) {
    int i = id_x();
    if (i >= n) return;
    float4 p = all[2 * i], v = all[2 * i + 1];
    v = {v.x - v.x * v.w * dt, v.y + (-9.8f - v.y * v.w) * dt, v.z - v.z * v.w * dt, v.w};
    p = {p.x + v.x * dt, p.y + v.y * dt, p.z + v.z * dt, p.w - dt};
    if (p.y < 0) {
        p.y = -p.y;
        v.y = -v.y;
    }
    all[2 * i] = p;
    all[2 * i + 1] = v;
}

void measure_particles() {
    int n = STREAM_LEN;
    Array<float4> all(fractions(1, 8 * n));
    auto launch = [&](dim3 block) { particles<<<cover(block, n), block, 0, STREAM>>>(all.data, DT, n); };
    auto is_right = [&](int i) {
        auto old = [&](int word) { return fraction(1, 8 * i + word); };
        float4 p = all.at(2 * i), v = all.at(2 * i + 1);
        float vx = old(4) * (1 - old(7) * DT), vy = old(5) * (1 - old(7) * DT) - 9.8f * DT;
        return is_close(v.x, vx) && is_close(p.y, std::fabs(old(1) + vy * DT)) && is_close(p.w, old(3) - DT);
    };
    measure("particles", ROWS, launch, [&] { return sampled(n, is_right); });
}

// Each boid is its position, its velocity and age, and its colour.
__global__ void boids(float4* __restrict__ all, float dt, int n) {
    int i = id_x();
    if (i >= n) return;
    float4 p = all[3 * i], v = all[3 * i + 1], color = all[3 * i + 2];
    v = {v.x + (0.5f - p.x) * dt, v.y + (2 - p.y) * dt, v.z + (0.5f - p.z) * dt, v.w + dt};
    color.w = 1 / (1 + v.w);
    all[3 * i] = {p.x + v.x * dt, p.y + v.y * dt, p.z + v.z * dt, p.w};
    all[3 * i + 1] = v;
    all[3 * i + 2] = color;
}

void measure_boids() {
    int n = STREAM_LEN;
    Array<float4> all(fractions(1, 12 * n));
    auto launch = [&](dim3 block) { boids<<<cover(block, n), block, 0, STREAM>>>(all.data, DT, n); };
    auto is_right = [&](int i) {
        auto old = [&](int word) { return fraction(1, 12 * i + word); };
        float vy = old(5) + (2 - old(1)) * DT;
        return is_close(all.at(3 * i).y, old(1) + vy * DT) && is_close(all.at(3 * i + 1).y, vy) &&
               is_close(all.at(3 * i + 2).w, 1 / (1 + old(7) + DT));
    };
    measure("boids", ROWS, launch, [&] { return sampled(n, is_right); });
}

// Stencils

__global__ void stencil_2d(const float* __restrict__ src, float* __restrict__ dst, int w, int h) {
    int x = id_x(), y = id_y();
    if (x >= w || y >= h) return;
    dst[y * w + x] = 0.25f * (src[y * w + max(x - 1, 0)] + src[y * w + min(x + 1, w - 1)] +
                              src[max(y - 1, 0) * w + x] + src[min(y + 1, h - 1) * w + x]);
}

void measure_stencil_2d() {
    int n = GRID;
    Array<float> src(fractions(1, n * n)), dst(n * n);
    auto launch = [&](dim3 block) {
        stencil_2d<<<cover(block, n, n), block, 0, STREAM>>>(src.data, dst.data, n, n);
    };
    auto is_right = [&](int i) {
        auto near = [&](int dx, int dy) {
            return fraction(1, clamped(i / n + dy, n) * n + clamped(i % n + dx, n));
        };
        return is_close(dst.at(i), (near(-1, 0) + near(1, 0) + near(0, -1) + near(0, 1)) / 4);
    };
    measure("stencil_2d", TILES, launch, [&] { return sampled(n * n, is_right); });
}

__global__ void stencil_3d(const float* __restrict__ src, float* __restrict__ dst, int n, float rate) {
    int x = id_x(), y = id_y(), z = id_z();
    if (x >= n || y >= n || z >= n) return;
    int i = (z * n + y) * n + x;
    float around = src[x > 0 ? i - 1 : i] + src[x < n - 1 ? i + 1 : i] +
                   src[y > 0 ? i - n : i] + src[y < n - 1 ? i + n : i] +
                   src[z > 0 ? i - n * n : i] + src[z < n - 1 ? i + n * n : i];
    dst[i] = src[i] + rate * (around - 6 * src[i]);
}

void measure_stencil_3d() {
    int n = VOLUME;
    Array<float> src(fractions(1, n * n * n)), dst(n * n * n);
    auto launch = [&](dim3 block) {
        stencil_3d<<<cover(block, n, n, n), block, 0, STREAM>>>(src.data, dst.data, n, 0.125f);
    };
    auto is_right = [&](int i) {
        float flow = 0;
        for (int stride : {1, n, n * n}) {
            int along = i / stride % n;
            for (int offset : {-1, 1}) {
                flow += fraction(1, i + (clamped(along + offset, n) - along) * stride) - fraction(1, i);
            }
        }
        return is_close(dst.at(i), fraction(1, i) + 0.125f * flow);
    };
    measure("stencil_3d", BRICKS, launch, [&] { return sampled(n * n * n, is_right); });
}

__global__ void life(const uint32_t* __restrict__ cells, uint32_t* __restrict__ next, int w, int h) {
    int x = id_x(), y = id_y();
    if (x >= w || y >= h) return;
    int left = x > 0 ? x - 1 : w - 1, right = x < w - 1 ? x + 1 : 0;
    int up = (y > 0 ? y - 1 : h - 1) * w, row = y * w, down = (y < h - 1 ? y + 1 : 0) * w;
    uint32_t own = cells[row + x];
    uint32_t around = cells[up + left] + cells[up + x] + cells[up + right] + cells[row + left] +
                      cells[row + right] + cells[down + left] + cells[down + x] + cells[down + right];
    next[row + x] = (around | own) == 3;
}

void measure_life() {
    int n = GRID;
    auto cell = [](size_t at) { return random_word(1, at) & 1; };
    Array<uint32_t> cells(tiled(n * n, cell)), next(n * n);
    auto launch = [&](dim3 block) {
        life<<<cover(block, n, n), block, 0, STREAM>>>(cells.data, next.data, n, n);
    };
    auto is_right = [&](int i) {
        uint32_t sum = 0;
        for (int k = 0; k < 9; k++) sum += cell((i / n + n + k / 3 - 1) % n * n + (i + n + k % 3 - 1) % n);
        return next.at(i) == (sum == 4 ? cell(i) : sum == 3);
    };
    measure("life", TILES, launch, [&] { return sampled(n * n, is_right); });
}

// Textures. The blurs load arrays of texels, and the advection samples a texture.

struct alignas(8) Texel {
    __half2 rg, ba;
};

__device__ Texel pack(float4 v, float scale) {
    return {__floats2half2_rn(v.x * scale, v.y * scale), __floats2half2_rn(v.z * scale, v.w * scale)};
}

__device__ void add_texel(float4& sum, const Texel* texel, float weight) {
    uint2 bits = __ldg((const uint2*)texel);
    float2 rg = __half22float2((__half2&)bits.x), ba = __half22float2((__half2&)bits.y);
    sum = {sum.x + rg.x * weight, sum.y + rg.y * weight, sum.z + ba.x * weight, sum.w + ba.y * weight};
}

uint32_t half_pair(size_t at) { return 0x38003800 | (random_word(1, at) & 0x07ff07ff); }

// A channel of a texel of the input.
float channel(int texel, int lane) {
    uint32_t half = half_pair(2 * texel + lane / 2) >> (lane % 2 * 16) & 0xffff;
    return std::ldexp(1 + (half & 1023) / 1024.0f, int(half >> 10) - 15);
}

bool has_channels(Texel found, float tolerance, std::function<float(int)> expected) {
    float lanes[] = {__low2float(found.rg), __high2float(found.rg), __low2float(found.ba), __high2float(found.ba)};
    for (int lane = 0; lane < 4; lane++) {
        if (!is_close(lanes[lane], expected(lane), tolerance)) return false;
    }
    return true;
}

__global__ void blur(const Texel* __restrict__ src, Texel* __restrict__ dst, int w, int h) {
    int x = id_x(), y = id_y();
    if (x >= w || y >= h) return;
    float4 sum = {};
#pragma unroll
    for (int tap = 0; tap < 25; tap++) {
        add_texel(sum, src + (clamped(y + tap / 5 - 2, h) * w + clamped(x + tap % 5 - 2, w)), 1);
    }
    dst[y * w + x] = pack(sum, 1.0f / 25);
}

__global__ void gaussian(const Texel* __restrict__ src, Texel* __restrict__ dst, int w, int h,
                         int radius, float sigma, int2 direction) {
    int x = id_x(), y = id_y();
    if (x >= w || y >= h) return;
    float4 sum = {};
    float total = 0, falloff = -0.5f / (sigma * sigma);
    for (int d = -radius; d <= radius; d++) {
        float weight = expf(d * d * falloff);
        int near = clamped(y + direction.y * d, h) * w + clamped(x + direction.x * d, w);
        add_texel(sum, src + near, weight);
        total += weight;
    }
    dst[y * w + x] = pack(sum, 1 / total);
}

void measure_blurs() {
    int w = SCREEN_W, h = SCREEN_H;
    Array<Texel> src(tiled(2 * w * h, half_pair)), dst(w * h);
    // Whether the result is the weighted mean of each texel's neighbours within two radii.
    auto is_mean = [&](int rx, int ry, float falloff) {
        return sampled(w * h, [&](int i) {
            return has_channels(dst.at(i), 1e-3f, [&](int lane) {
                float sum = 0, total = 0;
                for (int dy = -ry; dy <= ry; dy++) {
                    for (int dx = -rx; dx <= rx; dx++) {
                        float weight = std::exp(-dx * dx * falloff);
                        sum += weight * channel(clamped(i / w + dy, h) * w + clamped(i % w + dx, w), lane);
                        total += weight;
                    }
                }
                return sum / total;
            });
        });
    };
    auto launch_blur = [&](dim3 block) {
        blur<<<cover(block, w, h), block, 0, STREAM>>>(src.data, dst.data, w, h);
    };
    measure("blur", TILES, launch_blur, [&] { return is_mean(2, 2, 0); });
    auto launch_gaussian = [&](dim3 block) {
        gaussian<<<cover(block, w, h), block, 0, STREAM>>>(src.data, dst.data, w, h, 8, 4, {1, 0});
    };
    measure("gaussian", TILES, launch_gaussian, [&] { return is_mean(8, 0, 1.0f / 32); });
}

__global__ void advect(cudaTextureObject_t src, Texel* __restrict__ dst, int n, float dt) {
    int x = id_x(), y = id_y(), z = id_z();
    if (x >= n || y >= n || z >= n) return;
    float3 p = {x + 0.5f, y + 0.5f, z + 0.5f};
    float4 v = tex3D<float4>(src, p.x, p.y, p.z);
    dst[(z * n + y) * n + x] = pack(tex3D<float4>(src, p.x - v.x * dt, p.y - v.y * dt, p.z - v.z * dt), 1);
}

void measure_advect() {
    int n = VOLUME;
    float dt = 0.75f;
    auto words = tiled(2 * n * n * n, half_pair);
    cudaChannelFormatDesc format = cudaCreateChannelDescHalf4();
    cudaMemcpy3DParms upload = {};
    upload.extent = make_cudaExtent(n, n, n);
    CHECK(cudaMalloc3DArray(&upload.dstArray, &format, upload.extent));
    upload.srcPtr = make_cudaPitchedPtr(words.data(), n * sizeof(Texel), n, n);
    upload.kind = cudaMemcpyHostToDevice;
    CHECK(cudaMemcpy3D(&upload));

    cudaResourceDesc resource = {};
    resource.resType = cudaResourceTypeArray;
    resource.res.array.array = upload.dstArray;
    cudaTextureDesc sampler = {};
    for (auto& mode : sampler.addressMode) mode = cudaAddressModeClamp;
    sampler.filterMode = cudaFilterModeLinear;
    cudaTextureObject_t src;
    CHECK(cudaCreateTextureObject(&src, &resource, &sampler, nullptr));

    Array<Texel> dst(n * n * n);
    auto launch = [&](dim3 block) { advect<<<cover(block, n, n, n), block, 0, STREAM>>>(src, dst.data, n, dt); };
    auto is_right = [&](int i) {
        return has_channels(dst.at(i), 1e-2f, [&](int lane) {
            float sum = 0;
            for (int corner = 0; corner < 8; corner++) {
                int near = 0;
                float weight = 1;
                for (int axis = 0, stride = 1; axis < 3; axis++, stride *= n) {
                    float shift = -channel(i, axis) * dt;
                    int offset = int(std::floor(shift)) + (corner >> axis & 1);
                    near += clamped(i / stride % n + offset, n) * stride;
                    weight *= 1 - std::fabs(shift - offset);
                }
                sum += weight * channel(near, lane);
            }
            return sum;
        });
    };
    measure("advect", BRICKS, launch, [&] { return sampled(n * n * n, is_right); });
    CHECK(cudaDestroyTextureObject(src));
    CHECK(cudaFreeArray(upload.dstArray));
}

// Atomics

// The elements that each thread of a reduction takes.
constexpr int STRIP = 16;

__global__ void histogram(const float4* __restrict__ pixels, uint32_t* __restrict__ bins, int n) {
    __shared__ uint32_t local[256];
    for (int bin = threadIdx.x; bin < 256; bin += blockDim.x) local[bin] = 0;
    __syncthreads();
    for (int i = id_x(); i < n; i += gridDim.x * blockDim.x) {
        float4 four = pixels[i];
        float lanes[] = {four.x, four.y, four.z, four.w};
        for (float luminance : lanes) atomicAdd(&local[min(uint32_t(luminance * 256), 255u)], 1);
    }
    __syncthreads();
    for (int bin = threadIdx.x; bin < 256; bin += blockDim.x) atomicAdd(&bins[bin], local[bin]);
}

void measure_histogram() {
    int n = GRID * GRID / 4;
    auto values = fractions(1, 4 * n);
    Array<float4> pixels(values);
    Array<uint32_t> bins(256);
    std::vector<uint32_t> expected(256);
    for (float value : values) expected[int(value * 256)]++;
    auto launch = [&](dim3 block) {
        histogram<<<cover(block, n / STRIP), block, 0, STREAM>>>(pixels.data, bins.data, n);
    };
    measure("histogram", ROWS, launch, [&] { return bins.read() == expected; });
}

__device__ void merge_stat(int* stats, int k, int value) {
    if (k < 3) {
        atomicMin(&stats[k], value);
    } else if (k < 6) {
        atomicMax(&stats[k], value);
    } else {
        atomicAdd(&stats[k], value);
    }
}

__global__ void bounds(const float4* __restrict__ points, int* __restrict__ stats, int n) {
    __shared__ int local[7];
    if (threadIdx.x < 7) local[threadIdx.x] = threadIdx.x < 3 ? INT_MAX : threadIdx.x < 6 ? INT_MIN : 0;
    __syncthreads();
    int own[] = {INT_MAX, INT_MAX, INT_MAX, INT_MIN, INT_MIN, INT_MIN, 0};
    for (int i = id_x(); i < n; i += gridDim.x * blockDim.x) {
        float4 point = points[i];
        float lanes[] = {point.x, point.y, point.z};
        for (int axis = 0; axis < 3; axis++) {
            int fixed = (lanes[axis] - 0.5f) * 65536;
            own[axis] = min(own[axis], fixed);
            own[3 + axis] = max(own[3 + axis], fixed);
        }
        own[6] += int(point.w * 256);
    }
#pragma unroll
    for (int k = 0; k < 7; k++) {
        for (int distance = 16; distance > 0; distance /= 2) {
            int other = __shfl_xor_sync(~0u, own[k], distance);
            own[k] = k < 3 ? min(own[k], other) : k < 6 ? max(own[k], other) : own[k] + other;
        }
        if (threadIdx.x % 32 == 0) merge_stat(local, k, own[k]);
    }
    __syncthreads();
    if (threadIdx.x < 7) merge_stat(stats, threadIdx.x, local[threadIdx.x]);
}

void measure_bounds() {
    int n = STREAM_LEN;
    auto values = fractions(1, 4 * n);
    std::vector<int> expected = {INT_MAX, INT_MAX, INT_MAX, INT_MIN, INT_MIN, INT_MIN, 0};
    Array<float4> points(values);
    Array<int> stats(expected);
    for (int i = 0; i < n; i++) {
        for (int axis = 0; axis < 3; axis++) {
            int fixed = int(values[4 * i + axis] * 65536) - 32768;
            expected[axis] = std::min(expected[axis], fixed);
            expected[3 + axis] = std::max(expected[3 + axis], fixed);
        }
        expected[6] += int(values[4 * i + 3] * 256);
    }
    auto launch = [&](dim3 block) {
        bounds<<<cover(block, n / STRIP), block, 0, STREAM>>>(points.data, stats.data, n);
    };
    measure("bounds", ROWS, launch, [&] { return stats.read() == expected; });
}

struct Frustum {
    float4 planes[6];

    __host__ __device__ bool holds(float4 sphere, float scale) const {
        bool is_inside = true;
        for (float4 p : planes) {
            is_inside &= p.x * sphere.x + p.y * sphere.y + p.z * sphere.z + p.w >= -sphere.w * scale;
        }
        return is_inside;
    }
};

// Each block raises the counter once.
__global__ void cull(Frustum frustum, const float4* __restrict__ spheres, uint32_t* __restrict__ visible,
                     uint32_t* __restrict__ count, float scale, int n) {
    __shared__ uint32_t kept, start;
    if (threadIdx.x == 0) kept = 0;
    __syncthreads();
    int i = id_x();
    bool is_visible = i < n && frustum.holds(spheres[i], scale);
    uint32_t slot = is_visible ? atomicAdd(&kept, 1) : 0;
    __syncthreads();
    if (threadIdx.x == 0) start = atomicAdd(count, kept);
    __syncthreads();
    if (is_visible) visible[start + slot] = i;
}

void measure_cull() {
    int n = STREAM_LEN;
    float scale = 1.0f / 64;
    Frustum frustum = {{{0.75, 0, 0.625, -0.375}, {-0.75, 0, 0.625, 0.375}, {0, 0.75, 0.625, -0.375},
                        {0, -0.75, 0.625, 0.375}, {0, 0, 1, -0.125}, {0, 0, -1, 0.875}}};
    Array<float4> spheres(fractions(1, 4 * n));
    Array<uint32_t> visible(n), count(1);
    auto launch = [&](dim3 block) {
        CHECK(cudaMemsetAsync(count.data, 0, 4, STREAM));
        cull<<<cover(block, n), block, 0, STREAM>>>(frustum, spheres.data, visible.data, count.data, scale, n);
    };
    measure("cull", ROWS, launch, [&] {
        auto all = spheres.read();
        std::vector<uint32_t> expected, found = visible.read();
        for (int i = 0; i < n; i++) {
            if (frustum.holds(all[i], scale)) expected.push_back(i);
        }
        found.resize(count.at(0));
        std::sort(found.begin(), found.end());
        return found == expected;
    });
}

// Arithmetic

__global__ void nbody(const float4* __restrict__ bodies, float4* __restrict__ out, int n, float gravity) {
    __shared__ float4 tile[256];
    float4 own = bodies[id_x()];
    float3 sum = {};
    for (int start = 0; start < n; start += 256) {
        tile[threadIdx.x] = bodies[start + threadIdx.x];
        __syncthreads();
#pragma unroll 16
        for (int j = 0; j < 256; j++) {
            float4 other = tile[j];
            float dx = other.x - own.x, dy = other.y - own.y, dz = other.z - own.z;
            float inverse = rsqrtf(dx * dx + dy * dy + dz * dz + 0.01f);
            float pull = other.w * inverse * inverse * inverse;
            sum = {sum.x + dx * pull, sum.y + dy * pull, sum.z + dz * pull};
        }
        __syncthreads();
    }
    out[id_x()] = {sum.x * gravity, sum.y * gravity, sum.z * gravity, 0};
}

void measure_nbody() {
    int n = 65536;
    Array<float4> bodies(fractions(1, 4 * n)), out(n);
    auto all = bodies.read();
    auto launch = [&](dim3 block) {
        nbody<<<cover(block, n), block, 0, STREAM>>>(bodies.data, out.data, n, 1.0f / n);
    };
    auto is_right = [&](int i) {
        double x = 0, y = 0, z = 0;
        for (float4 other : all) {
            double dx = other.x - all[i].x, dy = other.y - all[i].y, dz = other.z - all[i].z;
            double square = dx * dx + dy * dy + dz * dz + 0.01;
            double pull = other.w / (n * square * std::sqrt(square));
            x += dx * pull;
            y += dy * pull;
            z += dz * pull;
        }
        float4 found = out.at(i);
        return is_close(found.x, x) && is_close(found.y, y) && is_close(found.z, z);
    };
    measure("nbody", {dim3(256)}, launch, [&] { return sampled(n, is_right); });
}

__global__ void matmul(const float* __restrict__ a, const float* __restrict__ b, float* __restrict__ c, int n) {
    __shared__ float tile_a[16][16], tile_b[16][16];
    int x = id_x(), y = id_y();
    float sum = 0;
    for (int start = 0; start < n; start += 16) {
        tile_a[threadIdx.y][threadIdx.x] = a[y * n + start + threadIdx.x];
        tile_b[threadIdx.y][threadIdx.x] = b[(start + threadIdx.y) * n + x];
        __syncthreads();
        for (int k = 0; k < 16; k++) sum += tile_a[threadIdx.y][k] * tile_b[k][threadIdx.x];
        __syncthreads();
    }
    c[y * n + x] = sum;
}

void measure_matmul() {
    int n = 2048;
    Array<float> a(fractions(1, n * n)), b(fractions(2, n * n)), c(n * n);
    auto launch = [&](dim3 block) { matmul<<<cover(block, n, n), block, 0, STREAM>>>(a.data, b.data, c.data, n); };
    auto is_right = [&](int i) {
        double sum = 0;
        for (int k = 0; k < n; k++) sum += fraction(1, i / n * n + k) * fraction(2, k * n + i % n);
        return is_close(c.at(i), sum);
    };
    measure("matmul", {dim3(16, 16)}, launch, [&] { return sampled(n * n, is_right); });
}

__host__ __device__ float lattice(uint32_t x, uint32_t y) {
    uint32_t h = x * 374761393u + y * 668265263u;
    h = (h ^ h >> 13) * 1274126177u;
    return float(h ^ h >> 16) / 4294967296.0f;
}

__host__ __device__ float mix(float a, float b, float t) { return a + (b - a) * t; }

__host__ __device__ float octaves(int column, int row) {
    float x = column / 256.0f, y = row / 256.0f, amplitude = 0.5f, sum = 0;
    for (int octave = 0; octave < 6; octave++) {
        uint32_t cx = floorf(x), cy = floorf(y);
        float fx = x - floorf(x), fy = y - floorf(y);
        float u = fx * fx * (3 - 2 * fx), v = fy * fy * (3 - 2 * fy);
        float low = mix(lattice(cx, cy), lattice(cx + 1, cy), u);
        float high = mix(lattice(cx, cy + 1), lattice(cx + 1, cy + 1), u);
        sum += amplitude * mix(low, high, v);
        x *= 2;
        y *= 2;
        amplitude *= 0.5f;
    }
    return sum;
}

__global__ void noise(float* __restrict__ heights, int w, int h) {
    int x = id_x(), y = id_y();
    if (x < w && y < h) heights[y * w + x] = octaves(x, y);
}

void measure_noise() {
    int n = GRID;
    Array<float> heights(n * n);
    auto launch = [&](dim3 block) { noise<<<cover(block, n, n), block, 0, STREAM>>>(heights.data, n, n); };
    auto is_right = [&](int i) { return is_close(heights.at(i), octaves(i % n, i / n)); };
    measure("noise", TILES, launch, [&] { return sampled(n * n, is_right); });
}

__host__ __device__ int escape_time(float u, float v, int limit) {
    float cx = u * 3 - 2, cy = v * 3 - 1.5f, x = 0, y = 0;
    int i = 0;
    for (; i < limit; i++) {
        float next = x * x - y * y + cx;
        y = 2 * x * y + cy;
        x = next;
        if (x * x + y * y > 4) break;
    }
    return i;
}

__global__ void mandelbrot(int* __restrict__ counts, int w, int h, int limit) {
    int x = id_x(), y = id_y();
    if (x < w && y < h) counts[y * w + x] = escape_time(float(x) / w, float(y) / h, limit);
}

void measure_mandelbrot() {
    int n = GRID;
    Array<int> counts(n * n);
    auto launch = [&](dim3 block) {
        mandelbrot<<<cover(block, n, n), block, 0, STREAM>>>(counts.data, n, n, 256);
    };
    // At the set's edge, rounding decides when a point escapes.
    int wrong = 0;
    auto is_right = [&](int i) {
        wrong += counts.at(i) != escape_time(float(i % n) / n, float(i / n) / n, 256);
        return wrong <= 5;
    };
    Shapes shapes = {dim3(8, 16), dim3(16, 16), dim3(32, 8)};
    measure("mandelbrot", shapes, launch, [&] { return sampled(n * n, is_right); });
}

int main() {
    measure_saxpy();
    measure_particles();
    measure_boids();
    measure_stencil_2d();
    measure_stencil_3d();
    measure_life();
    measure_blurs();
    measure_histogram();
    measure_bounds();
    measure_cull();
    measure_nbody();
    measure_matmul();
    measure_noise();
    measure_mandelbrot();
    measure_advect();
    return exit_code;
}
