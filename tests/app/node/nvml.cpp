// A stand-in for NVML on a machine with three GPUs, with the prototypes of nvml.h. Tests set the variables.
#include <cstring>

enum { SUCCESS = 0, NOT_FOUND = 6, INSUFFICIENT_SIZE = 7, DRIVER_NOT_LOADED = 9, GPU_IS_LOST = 15 };

struct Memory {
    unsigned long long total, free, used;
};

static const char* UUIDS[] = {"GPU-aaaa-0", "GPU-bbbb-1", "GPU-bbcc-2", "MIG-dddd-3"};

extern "C" {

int loaded = 1, processes = 0, used_mib = 600, mixed_models = 0, lost = -1;

int nvmlInitWithFlags(unsigned) { return loaded ? SUCCESS : DRIVER_NOT_LOADED; }
int nvmlShutdown() { return SUCCESS; }

int nvmlDeviceGetCount_v2(unsigned* count) {
    *count = 3;
    return SUCCESS;
}

int nvmlDeviceGetHandleByIndex_v2(int index, const char*** device) {
    *device = &UUIDS[index];
    return index == lost ? GPU_IS_LOST : SUCCESS;
}

int nvmlDeviceGetHandleByUUID(const char* uuid, const char*** device) {
    for (auto& known : UUIDS) {
        *device = &known;
        if (!strcmp(uuid, known)) return SUCCESS;
    }
    return NOT_FOUND;
}

int nvmlDeviceGetUUID(const char** device, char* uuid, unsigned length) {
    strncpy(uuid, *device, length);
    return SUCCESS;
}

int nvmlDeviceGetName(const char** device, char* name, unsigned length) {
    strncpy(name, mixed_models && device == UUIDS ? "Small stand-in" : "Stand-in", length);
    return SUCCESS;
}

int nvmlDeviceGetComputeRunningProcesses_v3(void*, unsigned* count, void* list) {
    *count = processes;
    return list || !processes ? SUCCESS : INSUFFICIENT_SIZE;
}

int nvmlDeviceGetMemoryInfo(void*, Memory* memory) {
    memory->used = (unsigned long long)used_mib << 20;
    return SUCCESS;
}
}
