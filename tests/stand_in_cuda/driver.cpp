// The CUDA driver API, as far as PyTorch, CuPy, Triton and our timing use it. Its errors have the runtime's numbers.
#include <elf.h>

#include <cstring>
#include <string>

#include "gpu.h"

struct CUctx_st {};
struct CUfunc_st {};

struct CUmod_st {
    bool is_machine_code;
    std::set<std::string> sections;
};

static CUctx_st context;

template <typename T, typename V>
static CUresult answer(T* to, V value) {
    *to = T(value);
    return CUDA_SUCCESS;
}

extern "C" {

CUresult cuInit(unsigned) { return CUDA_SUCCESS; }
CUresult cuGetErrorName(CUresult e, const char** name) { return answer(name, cudaGetErrorName(cudaError_t(e))); }
CUresult cuGetErrorString(CUresult e, const char** text) { return answer(text, cudaGetErrorString(cudaError_t(e))); }

CUresult cuDeviceGet(CUdevice* device, int ordinal) { return *device = ordinal, CUresult(cudaSetDevice(ordinal)); }
CUresult cuDeviceGetUuid(CUuuid* uuid, CUdevice) { return memcpy(uuid, DEVICE_UUID_BYTES, 16), CUDA_SUCCESS; }

CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute attribute, CUdevice device) {
    return CUresult(cudaDeviceGetAttribute(value, cudaDeviceAttr(attribute), device));
}

CUresult cuDevicePrimaryCtxGetState(CUdevice, unsigned* flags, int* active) { return *flags = 0, answer(active, 1); }
CUresult cuDevicePrimaryCtxRetain(CUcontext* to, CUdevice) { return answer(to, &context); }
CUresult cuCtxGetCurrent(CUcontext* to) { return answer(to, &context); }
CUresult cuCtxSetCurrent(CUcontext) { return CUDA_SUCCESS; }
CUresult cuCtxGetDevice(CUdevice* device) { return answer(device, 0); }

// Triton asks this of each pointer that it is given, to refuse those of the host.
CUresult cuPointerGetAttribute(void* value, CUpointer_attribute attribute, CUdeviceptr pointer) {
    if (attribute != CU_POINTER_ATTRIBUTE_DEVICE_POINTER) return CUDA_ERROR_NOT_SUPPORTED;
    cudaPointerAttributes attributes;
    cudaPointerGetAttributes(&attributes, reinterpret_cast<void*>(pointer));
    return attributes.type ? answer(static_cast<CUdeviceptr*>(value), pointer) : CUDA_ERROR_INVALID_VALUE;
}

// Events.

CUresult cuEventCreate(CUevent* event, unsigned flags) { return CUresult(cudaEventCreateWithFlags(event, flags)); }
CUresult cuEventRecord(CUevent event, CUstream stream) { return CUresult(cudaEventRecord(event, stream)); }
CUresult cuStreamWaitEvent(CUstream s, CUevent e, unsigned flags) { return CUresult(cudaStreamWaitEvent(s, e, flags)); }
CUresult cuCtxRecordEvent(CUcontext, CUevent event) { return ApiCall(), answer(&event->time, gpu.busy_until()); }

CUresult cuCtxWaitEvent(CUcontext, CUevent event) {
    ApiCall call;
    for (auto* stream : gpu.streams) stream->busy_until = std::max(stream->busy_until, event->time);
    return CUDA_SUCCESS;
}

// Kernels that are compiled at run time.

CUresult cuModuleLoadData(CUmodule* module, const void* image) {
    auto* bytes = static_cast<const char*>(image);
    *module = new CUmod_st{!strncmp(bytes, ELFMAG, SELFMAG)};
    if (!(*module)->is_machine_code) return CUDA_SUCCESS;
    auto* header = static_cast<const Elf64_Ehdr*>(image);
    auto* sections = reinterpret_cast<const Elf64_Shdr*>(bytes + header->e_shoff);
    for (int n = 0; n < header->e_shnum; ++n)
        (*module)->sections.insert(bytes + sections[header->e_shstrndx].sh_offset + sections[n].sh_name);
    return CUDA_SUCCESS;
}

CUresult cuModuleUnload(CUmodule module) { return delete module, CUDA_SUCCESS; }

CUresult cuModuleGetFunction(CUfunction* function, CUmodule module, const char* name) {
    ApiCall call;
    if (module->is_machine_code && !module->sections.count(std::string(".text.") + name)) return CUDA_ERROR_NOT_FOUND;
    *function = new CUfunc_st;
    if (!strcmp(name, "hold")) gpu.spinning_kernels.insert(*function);  // that of opsuite/timing/hold.cu
    return CUDA_SUCCESS;
}

CUresult cuFuncGetAttribute(int* value, CUfunction_attribute attribute, CUfunction) {
    return answer(value, attribute == CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK ? 1024 : 0);
}

CUresult cuFuncSetAttribute(CUfunction, CUfunction_attribute, int) { return CUDA_SUCCESS; }
CUresult cuFuncSetCacheConfig(CUfunction, CUfunc_cache) { return CUDA_SUCCESS; }

CUresult cuLaunchKernel(CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned x, unsigned y,
                        unsigned z, unsigned shared_bytes, CUstream stream, void** arguments, void**) {
    const dim3 grid(grid_x, grid_y, grid_z), block(x, y, z);
    if (cudaLaunchKernel(function, grid, block, arguments, shared_bytes, stream) == cudaSuccess) return CUDA_SUCCESS;
    return CUresult(cudaGetLastError());  // the driver keeps no last error
}

CUresult cuLaunchKernelEx(const CUlaunchConfig* c, CUfunction function, void** arguments, void** extra) {
    return cuLaunchKernel(function, c->gridDimX, c->gridDimY, c->gridDimZ, c->blockDimX, c->blockDimY, c->blockDimZ,
                          c->sharedMemBytes, c->hStream, arguments, extra);
}

// CUTLASS's kernels for Hopper take such a map, which no launch here reads.
CUresult cuTensorMapEncodeTiled(CUtensorMap*, CUtensorMapDataType, cuuint32_t, void*, const cuuint64_t*,
                                const cuuint64_t*, const cuuint32_t*, const cuuint32_t*, CUtensorMapInterleave,
                                CUtensorMapSwizzle, CUtensorMapL2promotion, CUtensorMapFloatOOBfill) {
    return CUDA_SUCCESS;
}

// cuda.h renames this function, but a program that looks it up by its name gets the first version.
#undef cuDeviceGetUuid
CUresult cuDeviceGetUuid(CUuuid* uuid, CUdevice device) { return cuDeviceGetUuid_v2(uuid, device); }
}
