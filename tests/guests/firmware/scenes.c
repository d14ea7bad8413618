// What QEMU lacks, or cannot be compared in: counters, time, input, and ways to die.
#include "firmware.h"

#define DWT_CTRL REG(0xe0001000)
#define DWT_CYCCNT REG(0xe0001004)
#define PMU(offset) REG(0xe0003000 + (offset))

#define AROUND_100_ADDS(counter)                                                                   \
  TRY("ldr r2, [r0]; .rept 100; adds r3, #1; .endr; ldr r0, [r0]; subs r0, r2", &(counter))

static volatile uint32_t ticks;

static void count(struct Frame *frame, uint32_t exc_return) {
  (void)frame, (void)exc_return;
  if (++ticks == 1000)
    SCR = 0;
}

static void counters(void) {
  DWT_CTRL |= 1;
  show("without TRCENA", AROUND_100_ADDS(DWT_CYCCNT));
  DEMCR = 1 << 24 | 1 << 16;
  show("DWT cycles", AROUND_100_ADDS(DWT_CYCCNT));
  DWT_CTRL = 0;
  // INST_RETIRED, chained to the next counter.
  PMU(0x400) = 8, PMU(0x404) = 0x1e, PMU(0xc00) = 1u << 31 | 3, PMU(0xe04) = 7;
  show("PMU cycles", AROUND_100_ADDS(PMU(0x7c)));
  show("PMU instructions", AROUND_100_ADDS(PMU(0)));
  handler = count;
  PMU(0xc40) = 1, PMU(0) = 0xffc0;
  AROUND_100_ADDS(PMU(4));
  show("chained", PMU(4));
  show("overflowed", PMU(0xcc0));
  show("interrupts", ticks);
}

static void sleep(void) {
  handler = count;
  SYST_RVR = 9999999, SYST_CVR = 0, SYST_CSR = 7, SCR = 2;
  RUN("wfi");
  show("ticks", ticks);
  show("centiseconds", host(0x10, 0));
  SCR = 16;
  RUN("cpsid i; sev; wfe; wfe");
  show("pending after WFE", ICSR >> 26 & 1);
}

static void echo_byte(struct Frame *frame, uint32_t exc_return) {
  (void)frame, (void)exc_return;
  REG(0x4930300c) = 2;
  REG(0x49303000) = REG(0x49303000) ^ 0x20;
}

__attribute__((naked)) static void spin(void) { __asm__("b ."); }
__attribute__((naked)) static void crash_again(void) { __asm__("udf 1"); }
__attribute__((noinline)) static void stray(void) { REG(NOWHERE) = 1; }

void play(const char *scene) {
  if (is(scene, "counters"))
    return counters();
  if (is(scene, "sleep"))
    return sleep();
  if (is(scene, "reset")) {
    show("SYST_RVR", SYST_RVR);
    SYST_RVR = 5;
    if (ticks++ == 0)
      AIRCR = 0x05fa0004;
    return;
  }
  if (is(scene, "echo")) {
    handler = echo_byte;
    REG(0xe000e104) = 2, REG(0x49303008) = 11;
  }
  if (is(scene, "doze"))
    handler = count, SYST_RVR = 0xffffff, SYST_CSR = 7;
  while (is(scene, "deadlock") || is(scene, "doze") || is(scene, "echo"))
    RUN("wfi");
  while (is(scene, "chatter"))
    say("more\n");

  vectors[HARD_FAULT] = is(scene, "spin") ? spin : is(scene, "lockup") ? crash_again : 0;
  vectors[PEND_SV] = spin, vectors[SV_CALL] = 0;
  if (is(scene, "undefined"))
    RUN("udf 7");
  if (is(scene, "unaligned"))
    TRY("cmp r0, 0; it ne; ldmne r0, {r1, r2}", 0x20000001);
  if (is(scene, "breakpoint"))
    RUN("bkpt 1");
  if (is(scene, "unexpected"))
    ICSR = 1 << 28;
  if (is(scene, "no-vector"))
    RUN("svc 0");
  if (is(scene, "float"))
    TRY("vmov s0, r0", 0);
#if __ARM_ARCH >= 8
  if (is(scene, "non-secure"))
    TRY("bxns r0", 0x100);
#endif
  stray();
}
