// The few functions of cuBLAS and cuDNN that must answer. All the others are generated, and only return success.
#include <cudnn_graph.h>

static char handle;

template <typename T, typename V>
static cudnnStatus_t answer(T* to, V value) {
    if (to) *to = T(value);
    return CUDNN_STATUS_SUCCESS;
}

using Any = void*;  // a parameter that is not read

extern "C" {

int cublasCreate_v2(void** to) { return answer(to, &handle); }
int cublasLtMatmulAlgoGetHeuristic(Any, Any, Any, Any, Any, Any, Any, Any, Any, int* found) { return answer(found, 1); }

size_t cudnnGetVersion() { return CUDNN_VERSION; }
size_t cudnnGetCudartVersion() { return CUDART_VERSION; }

cudnnStatus_t cudnnGetProperty(libraryPropertyType part, int* value) {
    return answer(value, part == MAJOR_VERSION ? CUDNN_MAJOR : part == MINOR_VERSION ? CUDNN_MINOR : CUDNN_PATCHLEVEL);
}

const char* cudnnGetErrorString(cudnnStatus_t) { return "a status of the stand-in"; }
cudnnStatus_t cudnnCreate(cudnnHandle_t* to) { return answer(to, &handle); }
cudnnStatus_t cudnnBackendCreateDescriptor(cudnnBackendDescriptorType_t, void** to) { return answer(to, &handle); }

// Every graph has one engine, which has no notes and needs no workspace.
cudnnStatus_t cudnnBackendGetAttribute(void*, cudnnBackendAttributeName_t name, cudnnBackendAttributeType_t type,
                                       int64_t wanted, int64_t* count, void* values) {
    if (type == CUDNN_TYPE_INT64 && wanted) answer(static_cast<int64_t*>(values), 0);
    if (type == CUDNN_TYPE_INT32 && wanted) answer(static_cast<int32_t*>(values), 0);
    const bool engines = name == CUDNN_ATTR_ENGINEHEUR_RESULTS || name == CUDNN_ATTR_ENGINECFG_ENGINE;
    return answer(count, engines || type == CUDNN_TYPE_INT64);
}

int cudnnGetBatchNormalizationForwardTrainingExWorkspaceSize(Any, Any, Any, Any, Any, Any, Any, Any, size_t* size) {
    return answer(size, 0);
}

int cudnnGetBatchNormalizationTrainingExReserveSpaceSize(Any, Any, Any, Any, Any, size_t* size) {
    return answer(size, 0);
}

int cudnnGetBatchNormalizationBackwardExWorkspaceSize(Any, Any, Any, Any, Any, Any, Any, Any, Any, Any, size_t* size) {
    return answer(size, 0);
}

// More than any buffer holds, so that PyTorch never takes a recurrent layer's weights for cuDNN's packed form.
int cudnnGetRNNWeightSpaceSize(Any, Any, size_t* size) { return answer(size, 1ULL << 40); }
}
