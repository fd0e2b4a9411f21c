// Binary cross-entropy with logits. A reduction is a tree, with a launch for each level.
#include "common.cuh"

// exp only ever sees a negative number, so nothing overflows.
__device__ inline real_t loss_at(const Tensor& logits, const Tensor& targets, Index at) {
    const real_t x = logits.load(at);
    return (x > 0 ? x : 0) - x * targets.load(at) + log1p(exp(-fabs(x)));
}

// Assigns the terms to the sums round-robin, so that a warp reads adjacent ones.
template <typename Term>
__device__ real_t sum_share(const Layout& terms, index_t share, index_t shares, Term term) {
    Sum sum;
    for (index_t i = share; i < terms.count(); i += shares) sum.add(term(terms.locate(i)));
    return sum.total();
}

extern "C" __global__ void bce(Tensor losses, Tensor logits, Tensor targets) {
    GRID_STRIDE(i, losses.count()) {
        const Index at = losses.locate(i);
        losses.store(at, loss_at(logits, targets, at));
    }
}

extern "C" __global__ void bce_sums(Scratch sums, Tensor logits, Tensor targets) {
    GRID_STRIDE(i, sums.count()) {
        const auto loss = [&](Index at) { return loss_at(logits, targets, at); };
        sums.store(sums.locate(i), sum_share(logits, i, sums.count(), loss));
    }
}

extern "C" __global__ void bce_fold(Scratch sums, Scratch terms) {
    GRID_STRIDE(i, sums.count()) {
        sums.store(sums.locate(i), sum_share(terms, i, sums.count(), [&](Index at) { return terms.load(at); }));
    }
}

extern "C" __global__ void bce_total(Tensor loss, Scratch terms, index_t divisor) {
    GRID_STRIDE(i, loss.count()) {
        loss.store({}, sum_share(terms, 0, 1, [&](Index at) { return terms.load(at); }) / real_t(divisor));
    }
}

// After a reduction, dy is one number with strides of 0.
extern "C" __global__ void bce_backward(Tensor dlogits, Tensor logits, Tensor targets, Tensor dy, index_t divisor) {
    GRID_STRIDE(i, dlogits.count()) {
        const Index at = dlogits.locate(i);
        const real_t x = logits.load(at), small = exp(-fabs(x));
        const real_t sigmoid = (x < 0 ? small : 1) / (1 + small);
        dlogits.store(at, (sigmoid - targets.load(at)) * dy.load(at) / real_t(divisor));
    }
}
