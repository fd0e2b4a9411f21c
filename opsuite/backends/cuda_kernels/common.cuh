// What all kernels share. The build defines one of FLOAT16, BFLOAT16, FLOAT32 and FLOAT64.
//
// A thread computes whole outputs and never meets another: no atomics, barriers or shuffles. That makes every
// kernel deterministic, and lets the tests run it on a CPU.
#pragma once

#if defined(FLOAT16)
#include <cuda_fp16.h>
using storage_t = __half;
#elif defined(BFLOAT16)
#include <cuda_bf16.h>
using storage_t = __nv_bfloat16;
#elif defined(FLOAT32)
using storage_t = float;
#endif

#if defined(FLOAT64)
using storage_t = double;
using real_t = double;
#else
using real_t = float;  // what arithmetic is done in
#endif

using index_t = long long;

#define GRID_STRIDE(i, count)                                                                \
    for (index_t i = index_t(blockIdx.x) * blockDim.x + threadIdx.x, end = (count); i < end; \
         i += index_t(gridDim.x) * blockDim.x)

__device__ inline index_t least(index_t a, index_t b) { return a < b ? a : b; }
__device__ inline index_t greatest(index_t a, index_t b) { return a > b ? a : b; }

// A position in a tensor, or its sizes or strides. Every tensor is seen as batch, channels, depth, height, width.
struct Index {
    index_t n, c, d, h, w;
};

struct Layout {
    Index size, stride;

    __device__ index_t count() const { return size.n * size.c * size.d * size.h * size.w; }

    __device__ index_t offset(Index at) const {
        return at.n * stride.n + at.c * stride.c + at.d * stride.d + at.h * stride.h + at.w * stride.w;
    }

    // The i-th element in the order of memory, so that neighbouring threads touch neighbouring addresses.
    __device__ Index locate(index_t i) const {
        const bool channels_last = stride.c < stride.w;
        Index at{};
        if (channels_last) at.c = peel(i, size.c);
        at.w = peel(i, size.w);
        at.h = peel(i, size.h);
        at.d = peel(i, size.d);
        if (!channels_last) at.c = peel(i, size.c);
        at.n = i;
        return at;
    }

private:
    __device__ static index_t peel(index_t& i, index_t length) {
        if (length == 1) return 0;  // 64-bit division is slow
        const index_t digit = i % length;
        i /= length;
        return digit;
    }
};

// `OperandView.pack` in steps.py builds this.
template <typename Stored, typename Loaded = Stored>
struct View : Layout {
    Stored* data;

    __device__ Loaded load(Index at) const { return Loaded(data[offset(at)]); }
    __device__ void store(Index at, Loaded value) const { data[offset(at)] = Stored(value); }
};

using Tensor = View<storage_t, real_t>;
using Scratch = View<real_t>;

// Kahan's summation. A plain float32 sum of many like terms rounds the same way each time, and drifts.
class Sum {
public:
    __device__ void add(real_t term) {
        const real_t corrected = term - excess_, next = total_ + corrected;
        excess_ = isfinite(next) ? (next - total_) - corrected : 0;  // or infinity would turn into NaN
        total_ = next;
    }

    __device__ real_t total() const { return total_; }

private:
    real_t total_ = 0, excess_ = 0;
};
