// Max and average pooling. A 2-D image has a depth of 1. Gradients gather, where a scatter would need atomics.
#include "common.cuh"

struct Range {
    index_t first, stop, step;
};

// How the window moves along one axis.
struct Slide {
    index_t kernel, stride, padding, padding_end, dilation;

    __device__ index_t reach() const { return (kernel - 1) * dilation + 1; }

    // The pixels of one window that lie inside the image.
    __device__ Range pixels(index_t window, index_t image) const {
        const index_t start = window * stride - padding;
        const index_t skipped = start < 0 ? (dilation - 1 - start) / dilation : 0;
        return {start + skipped * dilation, least(start + reach(), image), dilation};
    }

    // The windows that reach across one pixel. A dilated one may step over it.
    __device__ Range windows(index_t pixel, index_t count) const {
        const index_t padded = pixel + padding;
        return {padded < reach() ? 0 : (padded - reach()) / stride + 1, least(padded / stride + 1, count), 1};
    }

    // Padding may count towards an average; what ceil_mode adds beyond the padding never does.
    __device__ index_t counted(index_t window, index_t image, bool with_padding) const {
        const index_t start = window * stride - padding;
        const index_t first = with_padding ? -padding : 0, stop = with_padding ? image + padding_end : image;
        return least(start + kernel, stop) - greatest(start, first);
    }
};

template <typename Visit>
__device__ void for_each_in_box(Index at, Range d, Range h, Range w, Visit visit) {
    for (at.d = d.first; at.d < d.stop; at.d += d.step)
        for (at.h = h.first; at.h < h.stop; at.h += h.step)
            for (at.w = w.first; at.w < w.stop; at.w += w.step) visit(at);
}

struct Window {
    Slide d, h, w;

    template <typename Visit>
    __device__ void for_each_pixel(Index at, Index image, Visit visit) const {
        for_each_in_box(at, d.pixels(at.d, image.d), h.pixels(at.h, image.h), w.pixels(at.w, image.w), visit);
    }

    template <typename Visit>
    __device__ void for_each_window(Index at, Index count, Visit visit) const {
        for_each_in_box(at, d.windows(at.d, count.d), h.windows(at.h, count.h), w.windows(at.w, count.w), visit);
    }

    __device__ real_t divisor(Index at, Index image, bool with_padding) const {
        return real_t(d.counted(at.d, image.d, with_padding) * h.counted(at.h, image.h, with_padding) *
                      w.counted(at.w, image.w, with_padding));
    }
};

constexpr index_t NOWHERE = -1;  // a dilated window can miss the image altogether

struct Peak {
    real_t value;
    index_t offset;  // in x
};

// NaN beats every number. Of equal numbers, the first wins.
__device__ inline Peak find_peak(const Tensor& x, const Window& window, Index at) {
    Peak peak{log(real_t(0)), NOWHERE};  // minus infinity, for which NVRTC has no macro
    window.for_each_pixel(at, x.size, [&](Index pixel) {
        const real_t value = x.load(pixel);
        if (peak.offset == NOWHERE || value > peak.value || isnan(value)) peak = {value, x.offset(pixel)};
    });
    return peak;
}

extern "C" __global__ void max_pool(Tensor y, Tensor x, Window window) {
    GRID_STRIDE(i, y.count()) {
        const Index at = y.locate(i);
        y.store(at, find_peak(x, window, at).value);
    }
}

extern "C" __global__ void max_pool_winners(View<index_t> winners, Tensor x, Window window) {
    GRID_STRIDE(i, winners.count()) {
        const Index at = winners.locate(i);
        winners.store(at, find_peak(x, window, at).offset);
    }
}

extern "C" __global__ void max_pool_backward(Tensor dx, Tensor x, Tensor dy, View<index_t> winners, Window window) {
    GRID_STRIDE(i, dx.count()) {
        const Index pixel = dx.locate(i);
        Sum sum;
        window.for_each_window(pixel, dy.size, [&](Index at) {
            if (winners.load(at) == x.offset(pixel)) sum.add(dy.load(at));
        });
        dx.store(pixel, sum.total());
    }
}

extern "C" __global__ void avg_pool(Tensor y, Tensor x, Window window, index_t count_padding) {
    GRID_STRIDE(i, y.count()) {
        const Index at = y.locate(i);
        Sum sum;
        window.for_each_pixel(at, x.size, [&](Index pixel) { sum.add(x.load(pixel)); });
        y.store(at, sum.total() / window.divisor(at, x.size, count_padding != 0));
    }
}

extern "C" __global__ void avg_pool_backward(Tensor dx, Tensor dy, Window window, index_t count_padding) {
    GRID_STRIDE(i, dx.count()) {
        const Index pixel = dx.locate(i);
        Sum sum;
        window.for_each_window(pixel, dy.size, [&](Index at) {
            sum.add(dy.load(at) / window.divisor(at, dx.size, count_padding != 0));
        });
        dx.store(pixel, sum.total());
    }
}
