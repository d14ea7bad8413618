/* Stack-machine interpreter counting Collatz steps: jump tables, indirect branches. */
#include "bench.h"

enum { PUSH, LOAD, STORE, ADD, SUB, MUL, AND, SHR, JUMP, JUMP_IF_ZERO, HALT };
enum { X, STEPS };                       /* variables */
enum { LOOP = 0, EVEN = 33, DONE = 42 }; /* code addresses */

static const uint8_t collatz[] = {
    [LOOP] = LOAD, X,     PUSH, 1,     SUB,  JUMP_IF_ZERO,  DONE,
    LOAD,          STEPS, PUSH, 1,     ADD,  STORE,         STEPS,
    LOAD,          X,     PUSH, 1,     AND,  JUMP_IF_ZERO,  EVEN,
    LOAD,          X,     PUSH, 3,     MUL,  PUSH,          1,
    ADD,           STORE, X,    JUMP,  LOOP, [EVEN] = LOAD, X,
    PUSH,          1,     SHR,  STORE, X,    JUMP,          LOOP,
    [DONE] = LOAD, STEPS, HALT,
};

KERNEL uint32_t run(const uint8_t *code, uint32_t *vars) {
  uint32_t stack[16], *sp = stack;
  for (const uint8_t *pc = code;;) {
    switch (*pc++) {
    case PUSH:
      *++sp = *pc++;
      break;
    case LOAD:
      *++sp = vars[*pc++];
      break;
    case STORE:
      vars[*pc++] = *sp--;
      break;
    case ADD:
      sp--;
      sp[0] += sp[1];
      break;
    case SUB:
      sp--;
      sp[0] -= sp[1];
      break;
    case MUL:
      sp--;
      sp[0] *= sp[1];
      break;
    case AND:
      sp--;
      sp[0] &= sp[1];
      break;
    case SHR:
      sp--;
      sp[0] >>= sp[1];
      break;
    case JUMP:
      pc = code + *pc;
      break;
    case JUMP_IF_ZERO:
      pc = *sp-- ? pc + 1 : code + *pc;
      break;
    default:
      return *sp;
    }
  }
}

int main(int argc, char **argv) {
  uint32_t sum = 0;
  for (int r = repeats(argc, argv, 200); r > 0; r--) {
    for (int i = 0; i < 50; i++) {
      uint32_t x = 1 + rnd() % 10000, steps = 0;
      uint32_t vars[] = {[X] = x, [STEPS] = 0};
      for (; x != 1; steps++)
        x = x & 1 ? 3 * x + 1 : x / 2;
      CHECK(run(collatz, vars) == steps);
      sum = mix(sum, steps);
    }
  }
  return report("interp", sum);
}
