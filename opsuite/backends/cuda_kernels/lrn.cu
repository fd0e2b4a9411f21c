// Local response normalisation across channels: y = x / scale^beta, with scale = k + alpha / size * sum of x^2.
#include "common.cuh"

// The window is cut to the channels that exist, however large it is.
template <typename Term>
__device__ real_t sum_across_channels(Index at, index_t channels, index_t back, index_t ahead, Term term) {
    const index_t stop = least(at.c + ahead + 1, channels);
    Sum sum;
    for (at.c = greatest(at.c - back, 0); at.c < stop; ++at.c) sum.add(term(at));
    return sum.total();
}

struct Lrn {
    index_t back, ahead;
    double alpha_over_size, beta, k;

    __device__ real_t scale(const Tensor& x, Index at) const {
        const auto square = [&](Index other) { return x.load(other) * x.load(other); };
        return real_t(k) + real_t(alpha_over_size) * sum_across_channels(at, x.size.c, back, ahead, square);
    }

    __device__ real_t power(real_t scale) const { return pow(scale, real_t(beta)); }
};

extern "C" __global__ void lrn(Tensor y, Tensor x, Lrn lrn) {
    GRID_STRIDE(i, y.count()) {
        const Index at = y.locate(i);
        y.store(at, x.load(at) / lrn.power(lrn.scale(x, at)));
    }
}

// dy * y / scale, which each channel passes to all those in its window.
extern "C" __global__ void lrn_ratios(Scratch ratios, Tensor x, Tensor dy, Lrn lrn) {
    GRID_STRIDE(i, ratios.count()) {
        const Index at = ratios.locate(i);
        const real_t scale = lrn.scale(x, at);
        ratios.store(at, dy.load(at) * (x.load(at) / lrn.power(scale)) / scale);
    }
}

extern "C" __global__ void lrn_backward(Tensor dx, Tensor x, Tensor dy, Scratch ratios, Lrn lrn) {
    const real_t gain = real_t(2 * lrn.alpha_over_size * lrn.beta);
    GRID_STRIDE(i, dx.count()) {
        const Index at = dx.locate(i);
        // The windows that hold a channel are its own window, mirrored.
        const auto ratio = [&](Index other) { return ratios.load(other); };
        const real_t passed = sum_across_channels(at, x.size.c, lrn.ahead, lrn.back, ratio);
        dx.store(at, dy.load(at) / lrn.power(lrn.scale(x, at)) - x.load(at) * passed * gain);
    }
}
