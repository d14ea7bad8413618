/* Shared by all workloads. Usage: PROGRAM [REPEATS]. Prints "NAME CHECKSUM";
   a failed self-check prints "FAIL ..." and exits with status 1. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Hot functions keep their symbol, and their lengths stay run-time values. */
#define KERNEL __attribute__((noinline))

#define CHECK(cond)                                                                                \
  do {                                                                                             \
    if (!(cond)) {                                                                                 \
      printf("FAIL line %d: %s\n", __LINE__, #cond);                                               \
      exit(1);                                                                                     \
    }                                                                                              \
  } while (0)

/* The last argument, if it is a number: picolibc shifts argv by one. */
static inline int repeats(int argc, char **argv, int fallback) {
  char *end;
  if (argc < 2)
    return fallback;
  long n = strtol(argv[argc - 1], &end, 10);
  return n > 0 && !*end ? (int)n : fallback;
}

/* xorshift32 with a fixed seed. */
static inline uint32_t rnd(void) {
  static uint32_t x = 2463534242u;
  x ^= x << 13;
  x ^= x >> 17;
  x ^= x << 5;
  return x;
}

/* Folds a value into a checksum. */
static inline uint32_t mix(uint32_t sum, uint32_t value) {
  sum = (sum ^ value) * 0x9e3779b1u;
  return sum ^ sum >> 15;
}

static inline int report(const char *name, uint32_t sum) {
  printf("%s %08lx\n", name, (unsigned long)sum);
  return 0;
}
