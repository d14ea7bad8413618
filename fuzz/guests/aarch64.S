// Runs whatever is put at `code`, again and again. A fault skips its instruction.

#define SIZE 256
#define SYS_SIGALTSTACK 132
#define SYS_RT_SIGACTION 134
#define SA_ONSTACK_SIGINFO 0x08000004
#define UCONTEXT_PC 440

        .text
        .globl _start
_start: adr x0, stack
        mov x1, 0
        mov x8, SYS_SIGALTSTACK
        svc 0
        // SIGILL, SIGTRAP, SIGBUS, SIGFPE and SIGSEGV.
        .irp signal, 4, 5, 7, 8, 11
        mov x0, \signal
        adr x1, action
        mov x2, 0
        mov x3, 8
        mov x8, SYS_RT_SIGACTION
        svc 0
        .endr
        // The vectors start as copies of the code.
        adr x0, code
        .irp first, 0, 4, 8, 12
        ld1 {v\first\().16b}, [x0], 16
        .endr
        ld1 {v1.16b-v3.16b}, [x0], 48
        ld1 {v28.16b-v31.16b}, [x0]
        // Even registers point to memory, and odd ones are indices.
again:  .irp n, 0, 2, 4, 6, 8, 10, 12, 14, 16, 18, 20, 22, 24, 26, 28, 30
        adr x\n, memory + 0x4000
        .endr
        .irp n, 1, 3, 5, 7, 9, 11, 13, 15, 17, 19, 21, 23, 25, 27, 29
        mov x\n, \n - 1
        .endr
code:   .skip SIZE
        .size code, SIZE
        b again

skip:   ldr x0, [x2, UCONTEXT_PC]
        adr x1, code
        sub x0, x0, x1
        add x0, x0, 4
        and x0, x0, SIZE - 4
        add x0, x0, x1
        str x0, [x2, UCONTEXT_PC]
        ret

        .p2align 3
action: .quad skip, SA_ONSTACK_SIGINFO, 0, 0
stack:  .quad memory + 0x10000, 0, 0x10000

        .bss
        .p2align 12
memory: .skip 0x20000
