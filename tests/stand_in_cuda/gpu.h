// The stand-in's GPU: its memory, streams, events and graphs. The runtime API and the driver API are both built on it.
//
// Work is carried out as soon as it is queued. Time is simulated, so that a timing is the same on every run: the host's
// clock advances with each call, and a stream only remembers when its work would have ended.
#include <cuda.h>
#include <cuda_runtime_api.h>

#include <algorithm>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <utility>
#include <vector>

#include "identity.h"

constexpr double CLOCK_HZ = 1.98e9, CALL_S = 1e-6, KERNEL_S = 2e-6;
// So slow that a search for a long enough kernel ends at sizes which a CPU can compute.
constexpr double BYTES_PER_S = 5e8;
constexpr size_t MOST_SHARED_BYTES = 232448;

struct Work {
    double seconds;
    std::function<void()> effect;
};

struct CUgraph_st {
    std::vector<Work> work;
};

struct CUgraphExec_st : CUgraph_st {};

struct Capture {
    unsigned long long id;
    cudaStreamCaptureMode mode;
    CUgraph_st graph;
    bool invalidated = false;
};

struct CUstream_st {
    unsigned flags = 0;
    double busy_until = 0;
    std::shared_ptr<Capture> capture;
};

struct CUevent_st {
    bool timed, recorded = false;
    double time = 0;
    std::weak_ptr<Capture> capture;
};

struct Gpu {
    std::recursive_mutex mutex;
    double now = 0;
    CUstream_st legacy_stream;
    std::set<cudaStream_t> streams{&legacy_stream};
    std::map<const char*, size_t> allocations, pinned;
    std::set<const void*> spinning_kernels;  // their one argument is a number of cycles

    CUstream_st& stream(cudaStream_t handle) { return streams.count(handle) ? *handle : legacy_stream; }

    double busy_until() const {
        double latest = now;
        for (auto* each : streams) latest = std::max(latest, each->busy_until);
        return latest;
    }
};

// It is never destroyed, because libraries free their memory while the process exits.
inline Gpu& gpu = *new Gpu;

// Every API function that touches the GPU's state starts with one of these.
struct ApiCall : std::lock_guard<std::recursive_mutex> {
    ApiCall() : lock_guard(gpu.mutex) { gpu.now += CALL_S; }
};

inline bool contains(const std::map<const char*, size_t>& blocks, const void* pointer, size_t size = 1) {
    auto* start = static_cast<const char*>(pointer);
    auto block = blocks.upper_bound(start);
    return block != blocks.begin() && (--block, start + size <= block->first + block->second);
}
