// Runs whatever is put at `code`, again and again. A fault skips a halfword. It is for any Cortex-M.

#define SIZE 256
#define CPACR 0xe000ed88
#define FRAME_PC 24
#define FRAME_XPSR 28

        .syntax unified
        .thumb
        .text
        .long 0x20010000, _start
        .rept 62
        .long skip
        .endr

        .globl _start
        .thumb_func
_start: ldr r0, =CPACR
        ldr r1, =0xf00000
        str r1, [r0]
        // Memory, the core's registers, the UART, the timer, and the DWT.
again:  ldr r0, =0x20004000
        ldr r1, =0x21004000
        movs r2, 8
        ldr r3, =0xe000ed00
        ldr r4, =0xe000e000
        ldr r5, =0x49303000
        ldr r6, =0x4802f000
        ldr r7, =0xe0001000
        mov r8, r0
        mov r10, r3
        mov r12, r1
        b code
        .ltorg
code:   .skip SIZE
        .size code, SIZE
        nop
        b again

        .thumb_func
skip:   ldr r0, [sp, FRAME_PC]
        ldr r1, =code
        subs r0, r1
        adds r0, 2
        movs r2, SIZE - 2
        ands r0, r2
        adds r0, r1
        str r0, [sp, FRAME_PC]
        // In the Thumb state, and outside any IT block.
        ldr r0, [sp, FRAME_XPSR]
        ldr r1, =0xf80f03ff
        ands r0, r1
        ldr r1, =0x01000000
        orrs r0, r1
        str r0, [sp, FRAME_XPSR]
        bx lr
