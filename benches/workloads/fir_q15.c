/* Q15 FIR filter. The tap count is no multiple of any vector width, so every
   inner loop ends in a tail (on MVE, a predicated last iteration). */
#include "bench.h"

enum { TAPS = 261, N = 1003 };
static int16_t taps[TAPS], input[N + TAPS - 1], output[N];

static int16_t to_q15(int32_t acc) {
  acc = (acc + (1 << 14)) >> 15;
  return acc > INT16_MAX ? INT16_MAX : acc < INT16_MIN ? INT16_MIN : acc;
}

KERNEL void fir(int16_t *restrict y, const int16_t *x, int n, const int16_t *h, int ntaps) {
  for (int i = 0; i < n; i++) {
    int32_t acc = 0;
    for (int k = 0; k < ntaps; k++)
      acc += x[i + k] * h[k];
    y[i] = to_q15(acc);
  }
}

int main(int argc, char **argv) {
  uint32_t sum = 0;
  /* Taps are small enough that the accumulator cannot overflow. */
  for (int k = 0; k < TAPS; k++)
    taps[k] = (int)(rnd() % 501) - 250;
  for (int r = repeats(argc, argv, 150); r > 0; r--) {
    for (int i = 0; i < N + TAPS - 1; i++)
      input[i] = (int16_t)rnd();
    fir(output, input, N, taps, TAPS);

    int at = rnd() % N;
    volatile int32_t acc = 0; /* volatile keeps the check scalar */
    for (int k = 0; k < TAPS; k++)
      acc += input[at + k] * taps[k];
    CHECK(output[at] == to_q15(acc));
    for (int i = 0; i < N; i++)
      sum = mix(sum, output[i]);
  }
  return report("fir_q15", sum);
}
