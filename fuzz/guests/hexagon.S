// Runs whatever is put at `code`, again and again. A fault skips a word.

#define SIZE 256
#define SYS_SIGALTSTACK 132
#define SYS_RT_SIGACTION 134
#define SA_ONSTACK_SIGINFO 0x08000004
#define UCONTEXT_PC 192

        .text
        .globl _start
_start: r0 = ##stack
        r1 = #0
        r6 = #SYS_SIGALTSTACK
        trap0(#1)
        // SIGILL, SIGTRAP, SIGBUS, SIGFPE and SIGSEGV.
        .irp signal, 4, 5, 7, 8, 11
        r0 = #\signal
        r1 = ##action
        r2 = #0
        r3 = #8
        r6 = #SYS_RT_SIGACTION
        trap0(#1)
        .endr
        // Some vectors start as copies of the code.
        r0 = ##code
        .irp n, 0, 1, 2, 31
        v\n = vmemu(r0)
        r0 = add(r0, #32)
        .endr
        // Even registers point to memory, and odd ones are indices.
again:  .irp n, 0, 2, 4, 6, 8, 10, 12, 14, 16, 18, 20, 22, 24, 26, 28
        r\n = ##memory + 0x4000
        .endr
        .irp n, 1, 3, 5, 7, 9, 11, 13, 15, 17, 19, 21, 23, 25, 27
        r\n = #\n - 1
        .endr
code:   .skip SIZE
        .size code, SIZE
        nop
        jump again

skip:   r0 = memw(r2 + #UCONTEXT_PC)
        r1 = ##code
        r0 = sub(r0, r1)
        r0 = add(r0, #4)
        r0 = and(r0, #SIZE - 4)
        r0 = add(r0, r1)
        memw(r2 + #UCONTEXT_PC) = r0
        jumpr r31

        .p2align 2
action: .long skip, SA_ONSTACK_SIGINFO, 0, 0, 0
stack:  .long memory + 0x10000, 0, 0x10000

        .bss
        .p2align 12
memory: .skip 0x20000
