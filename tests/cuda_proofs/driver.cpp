// A driver that records the calls of the fence, with the prototypes of cuda.h. BARE makes it an old one.
#include <cstring>

#include "identity.h"

enum { SUCCESS = 0 };

extern "C" {

// Each call on the fence appends a digit, if it was given the right handles.
long long fence_calls = 0;
int fence_status = SUCCESS;
static int context, events[2], events_made;

static int called(int digit, bool right) {
    fence_calls = 10 * fence_calls + digit * right;
    return fence_status;
}

int cuCtxGetCurrent(void** to) { return *to = &context, SUCCESS; }
int cuEventCreate(void** event, unsigned) { return *event = events + events_made++ % 2, SUCCESS; }
int cuEventRecord(void* event, void* stream) { return called(1, event == events && stream == (void*)(1LL << 40)); }
int cuStreamWaitEvent(void* stream, void* event, unsigned flags) {
    return called(4, stream == (void*)(1LL << 40) && event == events + 1 && !flags);
}
int cuCtxSynchronize() { return called(5, true), SUCCESS; }

int cuDeviceGet(int* device, int ordinal) { return *device = ordinal, SUCCESS; }
int cuDeviceGetUuid(char* uuid, int) { return memcpy(uuid, DEVICE_UUID_BYTES, 16), SUCCESS; }

#ifndef BARE
int cuCtxWaitEvent(void* in, void* event) { return called(2, in == &context && event == events); }
int cuCtxRecordEvent(void* in, void* event) { return called(3, in == &context && event == events + 1); }
#endif
}
