// What CUDA and NVML both say of the stand-in's GPU. Every result carries the name, so none passes for a GPU's.
#define DEVICE_NAME "Stand-in for an H100 (not a GPU)"
// It has zeros, at which a reader that takes the bytes for text would stop.
#define DEVICE_UUID "GPU-12005678-9abc-def0-0023-456789abcdef"
#define DEVICE_UUID_BYTES "\x12\x00\x56\x78\x9a\xbc\xde\xf0\x00\x23\x45\x67\x89\xab\xcd\xef"

constexpr unsigned long long MEMORY_BYTES = 8ULL << 30;
