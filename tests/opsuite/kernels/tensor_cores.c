// Dot products as a tensor core takes them. In C, because a sum of a million terms is a chain of as many steps.
#include <math.h>
#include <stdint.h>
#include <string.h>

static int exponent(double x, int least) {
  uint64_t bits;
  memcpy(&bits, &x, sizeof bits);
  int unbiased = (int)(bits >> 52 & 0x7ff) - 1023;
  return unbiased < least ? least : unbiased;  // subnormals are not normalised
}

static double power_of_two(int n) {
  uint64_t bits = (uint64_t)(n + 1023) << 52;
  double x;
  memcpy(&x, &bits, sizeof x);
  return x;
}

// One instruction: a·b + c over n products. Doubles hold every intermediate exactly.
static float step(const float *a, const float *b, long n, float c, int kept_bits, int sum_bits, int least_exponent) {
  int top = exponent(c, -300);
  double exact = c;
  for (long i = 0; i < n; i++) {
    int product = exponent(a[i], least_exponent) + exponent(b[i], least_exponent);
    if (a[i] != 0 && b[i] != 0 && product > top) top = product;
    exact += (double)a[i] * b[i];
  }
  if (!isfinite(exact)) return exact;

  double per_unit = power_of_two(kept_bits - top);
  int64_t units = (int64_t)(c * per_unit);  // the cast truncates towards zero
  for (long i = 0; i < n; i++) units += (int64_t)((double)a[i] * b[i] * per_unit);

  double sum = units / per_unit, per_last_place = power_of_two(sum_bits - exponent(sum, -126));
  return (int64_t)(sum * per_last_place) / per_last_place;
}

// Adds a bᵀ to `sums` for each of a batch, where a is rows × length and b is columns × length.
void multiply(const float *a, const float *b, float *sums, long batch, long rows, long columns, long length,
              long block, long kept_bits, long sum_bits, long least_exponent) {
  for (long i = 0; i < batch * rows; i++)
    for (long j = 0; j < columns; j++, sums++) {
      const float *row = a + i * length, *column = b + (i / rows * columns + j) * length;
      for (long k = 0; k < length; k += block) {
        long n = length - k < block ? length - k : block;
        *sums = step(row + k, column + k, n, *sums, kept_bits, sum_bits, least_exponent);
      }
    }
}
