// The CUDA runtime API, as far as PyTorch and CuPy use it. A launch is checked and takes time, but computes nothing.
#include <dlfcn.h>
#include <sys/mman.h>

#include <cstdlib>
#include <cstring>

#include "gpu.h"

static thread_local cudaError_t last_error;
static thread_local cudaStreamCaptureMode thread_mode = cudaStreamCaptureModeGlobal;
static thread_local bool dry_run;
static thread_local std::vector<cudaLaunchConfig_t> configurations;

static cudaError_t fail(cudaError_t error) { return last_error = error; }

template <typename T, typename V>
static cudaError_t answer(T* to, V value) {
    if (to) *to = T(value);
    return cudaSuccess;
}

static cudaError_t invalidate(Capture& capture) {
    capture.invalidated = true;
    return fail(cudaErrorStreamCaptureUnsupported);
}

// For the calls that CUDA forbids during a capture, unless the capture or this thread has relaxed that rule.
static cudaError_t refuse_during_capture(bool even_if_relaxed = false) {
    for (auto* stream : gpu.streams) {
        if (!stream->capture) continue;
        const auto relaxed = cudaStreamCaptureModeRelaxed;
        if (even_if_relaxed || (stream->capture->mode != relaxed && thread_mode != relaxed))
            return invalidate(*stream->capture);
    }
    return cudaSuccess;
}

static cudaError_t queue(cudaStream_t handle, Work work) {
    std::unique_lock lock(gpu.mutex);
    gpu.now += CALL_S;
    auto& stream = gpu.stream(handle);
    if (stream.capture) {
        if (stream.capture->invalidated) return fail(cudaErrorStreamCaptureInvalidated);
        stream.capture->graph.work.push_back(work);
        return cudaSuccess;
    }
    stream.busy_until = std::max(stream.busy_until, gpu.now) + work.seconds;
    lock.unlock();  // the effect may need Python's lock, whose holder may be waiting for this one
    if (work.effect) work.effect();
    return cudaSuccess;
}

static bool on_device(const void* pointer, size_t size = 1) {
    ApiCall call;
    return contains(gpu.allocations, pointer, size);
}

static bool overruns(const void* pointer, size_t size) { return on_device(pointer) && !on_device(pointer, size); }

static cudaError_t queue_write(cudaStream_t stream, void* to, size_t size, std::function<void()> write) {
    if (!size) return cudaSuccess;
    if (overruns(to, size)) return fail(cudaErrorInvalidValue);
    return queue(stream, {KERNEL_S + size / BYTES_PER_S, dry_run && on_device(to) ? nullptr : write});
}

// CUDA_VISIBLE_DEVICES may name the one GPU by its index or its UUID.
static bool is_visible() {
    const char* visible = getenv("CUDA_VISIBLE_DEVICES");
    return !visible || *visible == '0' || !strncmp(visible, "GPU-", 4);
}

extern "C" {

// For the Python code that computes the kernels' values.

// In a dry run, this thread's copies and fills leave device memory as it is.
void standInSetDryRun(bool value) { dry_run = value; }

cudaError_t standInQueue(cudaStream_t stream, size_t bytes, void (*effect)()) {
    return queue(stream, {bytes / BYTES_PER_S, effect});
}

// The device. It has an H100's limits, but less memory and a smaller cache.

cudaError_t cudaGetDeviceCount(int* count) { return (*count = is_visible()) ? cudaSuccess : fail(cudaErrorNoDevice); }
cudaError_t cudaGetDevice(int* device) { return is_visible() ? answer(device, 0) : fail(cudaErrorNoDevice); }
cudaError_t cudaSetDevice(int device) { return device ? fail(cudaErrorInvalidDevice) : cudaSuccess; }
cudaError_t cudaDriverGetVersion(int* version) { return answer(version, CUDA_VERSION); }
cudaError_t cudaRuntimeGetVersion(int* version) { return answer(version, CUDART_VERSION); }

cudaError_t cudaGetDeviceProperties(cudaDeviceProp* p, int device) {
    *p = {};
    strcpy(p->name, DEVICE_NAME);
    cuDeviceGetUuid(&p->uuid, device);
    p->major = 9, p->minor = 0, p->multiProcessorCount = 132, p->warpSize = 32;
    p->totalGlobalMem = MEMORY_BYTES, p->l2CacheSize = 1 << 16, p->memoryBusWidth = 5120;
    p->maxThreadsPerBlock = 1024, p->maxThreadsPerMultiProcessor = 2048, p->maxBlocksPerMultiProcessor = 32;
    p->maxThreadsDim[0] = p->maxThreadsDim[1] = 1024, p->maxThreadsDim[2] = 64;
    p->maxGridSize[0] = 2147483647, p->maxGridSize[1] = p->maxGridSize[2] = 65535;
    p->sharedMemPerBlock = 49152, p->sharedMemPerBlockOptin = MOST_SHARED_BYTES;
    p->sharedMemPerMultiprocessor = MOST_SHARED_BYTES + 1024, p->regsPerBlock = p->regsPerMultiprocessor = 65536;
    p->unifiedAddressing = p->cooperativeLaunch = 1;
    return cudaSetDevice(device);
}

cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr attribute, int device) {
    cudaDeviceProp p;
    if (auto error = cudaGetDeviceProperties(&p, device)) return error;
    std::map<cudaDeviceAttr, size_t> attributes{
        {cudaDevAttrComputeCapabilityMajor, p.major},
        {cudaDevAttrComputeCapabilityMinor, p.minor},
        {cudaDevAttrMultiProcessorCount, p.multiProcessorCount},
        {cudaDevAttrWarpSize, p.warpSize},
        {cudaDevAttrL2CacheSize, p.l2CacheSize},
        {cudaDevAttrClockRate, size_t(CLOCK_HZ / 1e3)},
        {cudaDevAttrMemoryClockRate, 2619000},
        {cudaDevAttrGlobalMemoryBusWidth, p.memoryBusWidth},
        {cudaDevAttrMaxThreadsPerBlock, p.maxThreadsPerBlock},
        {cudaDevAttrMaxThreadsPerMultiProcessor, p.maxThreadsPerMultiProcessor},
        {cudaDevAttrMaxGridDimX, p.maxGridSize[0]},
        {cudaDevAttrMaxGridDimY, p.maxGridSize[1]},
        {cudaDevAttrMaxGridDimZ, p.maxGridSize[2]},
        {cudaDevAttrMaxRegistersPerBlock, p.regsPerBlock},
        {cudaDevAttrMaxSharedMemoryPerBlock, p.sharedMemPerBlock},
        {cudaDevAttrMaxSharedMemoryPerBlockOptin, p.sharedMemPerBlockOptin},
        {cudaDevAttrMaxSharedMemoryPerMultiprocessor, p.sharedMemPerMultiprocessor},
    };
    return answer(value, attributes[attribute]);
}

cudaError_t cudaGetDriverEntryPointByVersion(const char* name, void** function, unsigned, unsigned long long,
                                             cudaDriverEntryPointQueryResult* status) {
    *function = dlsym(dlopen("libcuda.so.1", RTLD_LAZY), name);
    return answer(status, *function ? cudaDriverEntryPointSuccess : cudaDriverEntryPointSymbolNotFound);
}

// Errors.

cudaError_t cudaPeekAtLastError() { return last_error; }
cudaError_t cudaGetLastError() { return std::exchange(last_error, cudaSuccess); }

static std::pair<const char*, const char*> describe(cudaError_t error) {
#define ERROR(name, text) case name: return {#name, text}
    switch (error) {
        ERROR(cudaSuccess, "no error");
        ERROR(cudaErrorInvalidValue, "invalid argument");
        ERROR(cudaErrorMemoryAllocation, "out of memory");
        ERROR(cudaErrorInvalidConfiguration, "invalid configuration argument");
        ERROR(cudaErrorNoDevice, "no CUDA-capable device is detected");
        ERROR(cudaErrorInvalidDevice, "invalid device ordinal");
        ERROR(cudaErrorInvalidResourceHandle, "invalid resource handle");
        ERROR(cudaErrorIllegalState, "the operation cannot be performed in the present state");
        ERROR(cudaErrorSymbolNotFound, "named symbol not found");
        ERROR(cudaErrorNotReady, "device not ready");
        ERROR(cudaErrorStreamCaptureUnsupported, "operation not permitted when stream is capturing");
        ERROR(cudaErrorStreamCaptureInvalidated, "operation failed due to a previous error during capture");
        default: return {"cudaErrorNotSupported", "the stand-in lacks this function"};
    }
}

const char* cudaGetErrorName(cudaError_t error) { return describe(error).first; }
const char* cudaGetErrorString(cudaError_t error) { return describe(error).second; }

// Memory.

static cudaError_t allocate(std::map<const char*, size_t>& blocks, void** pointer, size_t size) {
    if (auto error = refuse_during_capture()) return error;
    if (!size) return answer(pointer, nullptr);
    *pointer = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (*pointer == MAP_FAILED) return fail(cudaErrorMemoryAllocation);
    madvise(*pointer, size, MADV_HUGEPAGE);
    blocks[static_cast<char*>(*pointer)] = size;
    return cudaSuccess;
}

static cudaError_t release(std::map<const char*, size_t>& blocks, void* pointer) {
    if (!pointer) return cudaSuccess;
    if (auto error = refuse_during_capture()) return error;
    auto block = blocks.extract(static_cast<char*>(pointer));
    if (!block) return fail(cudaErrorInvalidValue);
    munmap(pointer, block.mapped());
    return cudaSuccess;
}

cudaError_t cudaMemGetInfo(size_t* free, size_t* total) {
    ApiCall call;
    *free = *total = MEMORY_BYTES;
    for (auto [start, size] : gpu.allocations) *free -= size;
    return cudaSuccess;
}

cudaError_t cudaMalloc(void** pointer, size_t size) {
    ApiCall call;
    size_t free, total;
    cudaMemGetInfo(&free, &total);
    return size > free ? fail(cudaErrorMemoryAllocation) : allocate(gpu.allocations, pointer, size);
}

cudaError_t cudaFree(void* pointer) { return ApiCall(), release(gpu.allocations, pointer); }
cudaError_t cudaHostAlloc(void** to, size_t size, unsigned) { return ApiCall(), allocate(gpu.pinned, to, size); }
cudaError_t cudaFreeHost(void* pointer) { return ApiCall(), release(gpu.pinned, pointer); }

cudaError_t cudaPointerGetAttributes(cudaPointerAttributes* attributes, const void* pointer) {
    ApiCall call;
    *attributes = {};
    if (contains(gpu.pinned, pointer)) attributes->type = cudaMemoryTypeHost;
    if (contains(gpu.allocations, pointer)) attributes->type = cudaMemoryTypeDevice;
    if (attributes->type) attributes->devicePointer = const_cast<void*>(pointer);
    return cudaSuccess;
}

cudaError_t cudaMemsetAsync(void* to, int value, size_t size, cudaStream_t stream) {
    return queue_write(stream, to, size, [=] { memset(to, value, size); });
}

cudaError_t cudaMemcpyAsync(void* to, const void* from, size_t size, cudaMemcpyKind, cudaStream_t stream) {
    if (size && overruns(from, size)) return fail(cudaErrorInvalidValue);
    return queue_write(stream, to, size, [=] { memmove(to, from, size); });
}

cudaError_t cudaMemset(void* to, int value, size_t size) { return cudaMemsetAsync(to, value, size, nullptr); }

cudaError_t cudaMemcpy(void* to, const void* from, size_t size, cudaMemcpyKind kind) {
    if (auto error = cudaMemcpyAsync(to, from, size, kind, nullptr)) return error;
    return cudaStreamSynchronize(nullptr);
}

// Streams and events.

cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned flags) {
    ApiCall call;
    return answer(stream, *gpu.streams.insert(new CUstream_st{flags}).first);
}

cudaError_t cudaStreamCreate(cudaStream_t* stream) { return cudaStreamCreateWithFlags(stream, 0); }
cudaError_t cudaStreamCreateWithPriority(cudaStream_t* s, unsigned f, int) { return cudaStreamCreateWithFlags(s, f); }
cudaError_t cudaStreamDestroy(cudaStream_t stream) { return ApiCall(), gpu.streams.erase(stream), cudaSuccess; }
cudaError_t cudaStreamGetFlags(cudaStream_t s, unsigned* to) { return ApiCall(), answer(to, gpu.stream(s).flags); }
cudaError_t cudaStreamGetPriority(cudaStream_t, int* priority) { return answer(priority, 0); }
cudaError_t cudaDeviceGetStreamPriorityRange(int* least, int* most) { return answer(least, 0), answer(most, -5); }

cudaError_t cudaDeviceSynchronize() {
    ApiCall call;
    if (auto error = refuse_during_capture(true)) return error;
    return answer(&gpu.now, gpu.busy_until());
}

cudaError_t cudaStreamSynchronize(cudaStream_t handle) {
    ApiCall call;
    auto& stream = gpu.stream(handle);
    if (auto error = stream.capture ? invalidate(*stream.capture) : refuse_during_capture()) return error;
    return answer(&gpu.now, std::max(gpu.now, stream.busy_until));
}

cudaError_t cudaStreamQuery(cudaStream_t handle) {
    ApiCall call;
    auto& stream = gpu.stream(handle);
    if (stream.capture) return invalidate(*stream.capture);
    return stream.busy_until > gpu.now ? cudaErrorNotReady : cudaSuccess;
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned flags) {
    return answer(event, new CUevent_st{!(flags & cudaEventDisableTiming)});
}

cudaError_t cudaEventCreate(cudaEvent_t* event) { return cudaEventCreateWithFlags(event, 0); }
cudaError_t cudaEventDestroy(cudaEvent_t event) { return delete event, cudaSuccess; }
cudaError_t cudaEventRecordWithFlags(cudaEvent_t e, cudaStream_t s, unsigned) { return cudaEventRecord(e, s); }

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t handle) {
    ApiCall call;
    auto& stream = gpu.stream(handle);
    *event = {event->timed, !stream.capture, std::max(gpu.now, stream.busy_until), stream.capture};
    return cudaSuccess;
}

cudaError_t cudaStreamWaitEvent(cudaStream_t handle, cudaEvent_t event, unsigned) {
    ApiCall call;
    auto& stream = gpu.stream(handle);
    if (auto capture = event->capture.lock()) stream.capture = capture;  // so another stream joins a capture
    return answer(&stream.busy_until, std::max(stream.busy_until, event->time));
}

cudaError_t cudaEventQuery(cudaEvent_t event) {
    ApiCall call;
    if (auto capture = event->capture.lock()) return invalidate(*capture);
    if (auto error = refuse_during_capture()) return error;
    return event->time > gpu.now ? cudaErrorNotReady : cudaSuccess;
}

cudaError_t cudaEventSynchronize(cudaEvent_t event) {
    ApiCall call;
    gpu.now = std::max(gpu.now, event->time);
    return cudaEventQuery(event);
}

cudaError_t cudaEventElapsedTime(float* milliseconds, cudaEvent_t start, cudaEvent_t end) {
    ApiCall call;
    if (!(start->timed && start->recorded && end->timed && end->recorded)) return fail(cudaErrorInvalidResourceHandle);
    if (std::max(start->time, end->time) > gpu.now) return cudaErrorNotReady;
    return answer(milliseconds, 1e3 * (end->time - start->time));
}

// Graphs.

cudaError_t cudaThreadExchangeStreamCaptureMode(cudaStreamCaptureMode* mode) {
    return answer(mode, std::exchange(thread_mode, *mode));
}

cudaError_t cudaStreamBeginCapture(cudaStream_t handle, cudaStreamCaptureMode mode) {
    ApiCall call;
    static unsigned long long captures;
    auto& stream = gpu.stream(handle);
    if (&stream == &gpu.legacy_stream) return fail(cudaErrorStreamCaptureUnsupported);
    if (stream.capture) return fail(cudaErrorIllegalState);
    stream.capture.reset(new Capture{++captures, mode});
    return cudaSuccess;
}

cudaError_t cudaStreamEndCapture(cudaStream_t handle, cudaGraph_t* graph) {
    ApiCall call;
    const auto capture = gpu.stream(handle).capture;
    if (!capture) return fail(cudaErrorIllegalState);
    for (auto* stream : gpu.streams)
        if (stream->capture == capture) stream->capture.reset();
    *graph = capture->invalidated ? nullptr : new CUgraph_st(capture->graph);
    return *graph ? cudaSuccess : fail(cudaErrorStreamCaptureInvalidated);
}

cudaError_t cudaStreamGetCaptureInfo(cudaStream_t handle, cudaStreamCaptureStatus* status, unsigned long long* id,
                                     cudaGraph_t* graph, const cudaGraphNode_t**, const cudaGraphEdgeData**,
                                     size_t* dependencies) {
    ApiCall call;
    const auto capture = gpu.stream(handle).capture;
    if (!capture) return answer(status, cudaStreamCaptureStatusNone);
    answer(id, capture->id), answer(graph, &capture->graph), answer(dependencies, 0);
    return answer(status, capture->invalidated ? cudaStreamCaptureStatusInvalidated : cudaStreamCaptureStatusActive);
}

cudaError_t cudaStreamIsCapturing(cudaStream_t stream, cudaStreamCaptureStatus* status) {
    return cudaStreamGetCaptureInfo(stream, status);
}

cudaError_t cudaGraphGetNodes(cudaGraph_t graph, cudaGraphNode_t*, size_t* count) {
    return answer(count, graph->work.size());
}

cudaError_t cudaGraphInstantiate(cudaGraphExec_t* executable, cudaGraph_t graph, unsigned long long) {
    return answer(executable, new CUgraphExec_st{*graph});
}

cudaError_t cudaGraphInstantiateWithFlags(cudaGraphExec_t* executable, cudaGraph_t graph, unsigned long long flags) {
    return cudaGraphInstantiate(executable, graph, flags);
}

cudaError_t cudaGraphDestroy(cudaGraph_t graph) { return delete graph, cudaSuccess; }
cudaError_t cudaGraphExecDestroy(cudaGraphExec_t executable) { return delete executable, cudaSuccess; }

cudaError_t cudaGraphLaunch(cudaGraphExec_t executable, cudaStream_t stream) {
    for (const Work& work : executable->work)
        if (auto error = queue(stream, work)) return error;
    return cudaSuccess;
}

// Kernels. The functions that begin with underscores are what nvcc turns `<<<...>>>` into.

cudaError_t cudaLaunchKernel(const void* kernel, dim3 grid, dim3 block, void** arguments, size_t shared_bytes,
                             cudaStream_t stream) {
    ApiCall call;
    const auto threads = 1ULL * block.x * block.y * block.z;
    const bool grid_fits = grid.x && grid.y && grid.z && grid.x <= 2147483647 && std::max(grid.y, grid.z) <= 65535;
    if (!grid_fits || !threads || threads > 1024 || block.z > 64) return fail(cudaErrorInvalidConfiguration);
    if (shared_bytes > MOST_SHARED_BYTES) return fail(cudaErrorInvalidValue);
    const double spin_s = gpu.spinning_kernels.count(kernel) ? *static_cast<long long*>(*arguments) / CLOCK_HZ : 0;
    return queue(stream, {KERNEL_S + spin_s});
}

cudaError_t cudaLaunchKernelExC(const cudaLaunchConfig_t* c, const void* kernel, void** arguments) {
    return cudaLaunchKernel(kernel, c->gridDim, c->blockDim, arguments, c->dynamicSmemBytes, c->stream);
}

cudaError_t __cudaLaunchKernel(const void*, dim3, dim3, void**, size_t, cudaStream_t)
    __attribute__((alias("cudaLaunchKernel")));
cudaError_t __cudaGetKernel(const void** kernel, const void* function) { return answer(kernel, function); }

void __cudaRegisterFunction(void**, const char* function, char*, const char* name) {
    if (strstr(name, "spin_kernel")) gpu.spinning_kernels.insert(function);  // that of torch.cuda._sleep
}

unsigned __cudaPushCallConfiguration(dim3 grid, dim3 block, size_t shared_bytes, cudaStream_t stream) {
    configurations.push_back({grid, block, shared_bytes, stream});
    return cudaSuccess;
}

cudaError_t __cudaPopCallConfiguration(dim3* grid, dim3* block, size_t* shared_bytes, cudaStream_t* stream) {
    const auto c = configurations.back();
    configurations.pop_back();
    *grid = c.gridDim, *block = c.blockDim, *shared_bytes = c.dynamicSmemBytes, *stream = c.stream;
    return cudaSuccess;
}

cudaError_t cudaFuncGetAttributes(cudaFuncAttributes* attributes, const void*) {
    *attributes = {};
    attributes->maxThreadsPerBlock = 1024, attributes->numRegs = 32;
    attributes->ptxVersion = attributes->binaryVersion = 90;
    return cudaSuccess;
}

cudaError_t cudaFuncSetAttribute(const void*, cudaFuncAttribute, int) { return cudaSuccess; }

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int* blocks, const void*, int threads, size_t,
                                                                   unsigned) {
    return answer(blocks, std::min(2048 / threads, 32));
}

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, const void* kernel, int threads, size_t shared) {
    return cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(blocks, kernel, threads, shared, 0);
}
}
