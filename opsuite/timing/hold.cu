// Keeps the stream busy while the host queues the work to be timed. It ends by itself, so it cannot deadlock.
extern "C" __global__ void hold(long long cycles) {
    const long long start = clock64();
    while (clock64() - start < cycles) {
    }
}
