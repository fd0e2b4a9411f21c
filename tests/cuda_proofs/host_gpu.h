// Runs grid-stride CUDA kernels on the CPU, one thread after another. host_gpu.py is the other end of the pipes.
//
// Each view's memory is copied into an allocation of exactly its size, so AddressSanitizer sees any step outside.
#pragma once

#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <tuple>
#include <vector>

#include <cuda_bf16.h>
#include <cuda_fp16.h>

// The CUDA headers define __global__ and __device__ away for a host compiler.
inline uint3 gridDim, blockDim, blockIdx, threadIdx;
using std::exp, std::fabs, std::isfinite, std::isnan, std::log, std::log1p, std::pow;

#include "common.cuh"

namespace host_gpu {

enum Message : index_t { DONE, ARGUMENT, FETCH, STORE };

inline void receive(void* to, index_t bytes) {
    if (bytes && fread(to, size_t(bytes), 1, stdin) != 1) exit(0);
}

inline index_t receive_number() {
    index_t number;
    receive(&number, sizeof number);
    return number;
}

inline void send(Message message, const void* address = nullptr, index_t bytes = 0, const void* payload = nullptr) {
    const index_t header[] = {message, index_t(address), bytes};
    fwrite(header, sizeof header, 1, stdout);
    if (payload) fwrite(payload, size_t(bytes), 1, stdout);
    fflush(stdout);
}

struct Copy {
    const void* original;
    index_t bytes;
    std::unique_ptr<char[]> memory;
};
inline std::vector<Copy> copies;

template <typename Plain>
void copy_memory(Plain&) {}

template <typename Stored, typename Loaded>
void copy_memory(View<Stored, Loaded>& view) {
    const Index last{view.size.n - 1, view.size.c - 1, view.size.d - 1, view.size.h - 1, view.size.w - 1};
    const index_t bytes = view.count() ? (view.offset(last) + 1) * index_t(sizeof(Stored)) : 0;
    copies.push_back({view.data, bytes, std::make_unique<char[]>(size_t(bytes))});
    send(FETCH, view.data, bytes);
    receive(copies.back().memory.get(), bytes);
    view.data = reinterpret_cast<Stored*>(copies.back().memory.get());
}

template <typename Parameter>
Parameter receive_argument() {
    send(ARGUMENT);
    if (const index_t bytes = receive_number(); bytes != sizeof(Parameter)) {
        fprintf(stderr, "an argument has %lld bytes where the kernel takes %zu\n", bytes, sizeof(Parameter));
        exit(1);
    }
    Parameter argument;
    receive(&argument, sizeof argument);
    copy_memory(argument);
    return argument;
}

template <typename... Parameters>
void launch(void (*kernel)(Parameters...)) {
    gridDim.x = unsigned(receive_number());
    blockDim.x = unsigned(receive_number());
    const std::tuple<Parameters...> arguments{receive_argument<Parameters>()...};
    for (blockIdx.x = 0; blockIdx.x < gridDim.x; ++blockIdx.x)
        for (threadIdx.x = 0; threadIdx.x < blockDim.x; ++threadIdx.x) std::apply(kernel, arguments);
    for (const Copy& copy : copies) send(STORE, copy.original, copy.bytes, copy.memory.get());
    copies.clear();
    send(DONE);
}

inline void serve(const std::map<std::string, std::function<void()>>& kernels) {
    while (true) {
        std::string name(size_t(receive_number()), ' ');
        receive(name.data(), index_t(name.size()));
        kernels.at(name)();
    }
}

}  // namespace host_gpu

// Lets a test follow the index arithmetic of a tensor that is too large to allocate.
extern "C" void last_offset(View<index_t> answer, Layout layout) {
    answer.store({}, layout.offset(layout.locate(layout.count() - 1)));
}
