/* An ordinary program, which needs a C library. */
#include <stdio.h>

#define COUNT 1000

static float x[COUNT], y[COUNT];

__attribute__((noinline)) void saxpy(float a, int count) {
  for (int i = 0; i < count; i++)
    y[i] += a * x[i];
}

int main(void) {
  for (int i = 0; i < COUNT; i++)
    x[i] = (float)i;
  for (int pass = 0; pass < 100; pass++)
    saxpy(0.5f, COUNT);
  printf("%d\n", (int)y[COUNT - 1]);
  return 0;
}
