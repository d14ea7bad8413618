/* float32 matrix product. Inputs are multiples of 1/16 in [-8, 8), so every product
   and sum is exact: fused or not, in any order, the result has the same bits. */
#include "bench.h"

enum { N = 50 };
static float a[N * N], b[N * N], c[N * N];

static float random_value(void) { return ((int)(rnd() % 256) - 128) / 16.0f; }

KERNEL void matmul(float *restrict out, const float *x, const float *y, int n) {
  memset(out, 0, n * n * sizeof *out);
  for (int i = 0; i < n; i++)
    for (int k = 0; k < n; k++)
      for (int j = 0; j < n; j++)
        out[i * n + j] += x[i * n + k] * y[k * n + j];
}

int main(int argc, char **argv) {
  uint32_t sum = 0;
  for (int i = 0; i < N * N; i++)
    a[i] = random_value(), b[i] = random_value();
  for (int r = repeats(argc, argv, 60); r > 0; r--) {
    int row = rnd() % N, col = rnd() % N;
    for (int k = 0; k < N; k++)
      a[row * N + k] = random_value();
    matmul(c, a, b, N);

    float dot = 0;
    for (int k = 0; k < N; k++)
      dot += a[row * N + k] * b[k * N + col];
    CHECK(c[row * N + col] == dot);
    for (int i = 0; i < N * N; i++)
      sum = mix(sum, (int32_t)(c[i] * 256));
  }
  return report("matmul_f32", sum);
}
