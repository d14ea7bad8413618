/* int8 matrix product with int32 sums, as in a quantised neural-network layer. */
#include "bench.h"

enum { M = 16, N = 32, K = 520 };
static int8_t a[M * K], b[N * K]; /* b is stored transposed */
static int32_t c[M * N];

KERNEL void gemm(int32_t *restrict out, const int8_t *x, const int8_t *w, int m, int n, int depth) {
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++) {
      int32_t acc = 0;
      for (int k = 0; k < depth; k++)
        acc += x[i * depth + k] * w[j * depth + k];
      out[i * n + j] = acc;
    }
}

int main(int argc, char **argv) {
  uint32_t sum = 0;
  for (int i = 0; i < M * K; i++)
    a[i] = (int8_t)rnd();
  for (int i = 0; i < N * K; i++)
    b[i] = (int8_t)rnd();
  for (int r = repeats(argc, argv, 150); r > 0; r--) {
    int row = rnd() % M, col = rnd() % N;
    for (int k = 0; k < K; k++)
      a[row * K + k] = (int8_t)rnd();
    gemm(c, a, b, M, N, K);

    volatile int32_t acc = 0; /* volatile keeps the check scalar */
    for (int k = 0; k < K; k++)
      acc += a[row * K + k] * b[col * K + k];
    CHECK(c[row * N + col] == acc);
    for (int i = 0; i < M * N; i++)
      sum = mix(sum, c[i]);
  }
  return report("gemm_s8", sum);
}
