/* Has the host write to a variable, on every ISA. */
#include "freestanding.h"

volatile uint8_t letter;

void fetch(void) {
#if defined(__aarch64__)
  __asm__ volatile("mov x1, %0; mov x0, #0; mov x2, #1; mov x8, #63; svc #0"
                   :
                   : "r"(&letter)
                   : "x0", "x1", "x2", "x8", "memory");
#elif defined(__thumb__)
  /* SYS_OPEN of the console, which gives handle 1, and then SYS_READ. */
  uint32_t open[] = {(uint32_t)":tt", 0, 3}, read[] = {1, (uint32_t)&letter, 1};
  __asm__ volatile("movs r0, #1; mov r1, %0; bkpt 0xab; movs r0, #6; mov r1, %1; bkpt 0xab"
                   :
                   : "r"(open), "r"(read)
                   : "r0", "r1", "cc", "memory");
#else
  __asm__ volatile("r1 = %0\n r0 = #0\n r2 = #1\n r6 = #63\n trap0(#1)"
                   :
                   : "r"(&letter)
                   : "r0", "r1", "r2", "r6", "memory");
#endif
}

void done(void) {}

int main(void) {
  fetch();
  fetch();
  done();
  return letter;
}
