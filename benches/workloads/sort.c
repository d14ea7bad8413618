/* Quicksort of random words: unpredictable branches and recursion. */
#include "bench.h"

enum { N = 8192, SMALL = 12 };
static uint32_t data[N];

KERNEL void insertion_sort(uint32_t *a, int n) {
  for (int i = 1; i < n; i++) {
    uint32_t v = a[i];
    int j = i;
    for (; j > 0 && a[j - 1] > v; j--)
      a[j] = a[j - 1];
    a[j] = v;
  }
}

KERNEL void quicksort(uint32_t *a, int n) {
  while (n > SMALL) {
    uint32_t pivot = a[n / 2];
    int i = 0, j = n - 1;
    while (i <= j) {
      while (a[i] < pivot)
        i++;
      while (a[j] > pivot)
        j--;
      if (i <= j) {
        uint32_t t = a[i];
        a[i++] = a[j];
        a[j--] = t;
      }
    }
    quicksort(a, j + 1);
    a += i;
    n -= i;
  }
  insertion_sort(a, n);
}

int main(int argc, char **argv) {
  uint32_t sum = 0;
  for (int r = repeats(argc, argv, 150); r > 0; r--) {
    uint32_t before = 0, after = 0;
    for (int i = 0; i < N; i++)
      before += data[i] = rnd();
    quicksort(data, N);
    for (int i = 0; i < N; i++) {
      CHECK(i == 0 || data[i - 1] <= data[i]);
      after += data[i];
      sum = mix(sum, data[i]);
    }
    CHECK(before == after);
  }
  return report("sort", sum);
}
