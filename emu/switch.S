/* Switching between fibers: see context.h. A suspended fiber is a stack pointer, at a frame that
 * holds the registers that a call must preserve. All fibers of a pthread share its floating-point
 * mode, so that is not saved.
 *
 * The file has no CET or BTI note, since a switch does not keep a shadow stack. */

.macro function name
    .text
    .globl \name
    .hidden \name
    .type \name, %function
    .p2align 4
\name:
    .cfi_startproc
.endm

.macro end name
    .cfi_endproc
    .size \name, . - \name
.endm

#if defined(__x86_64__)

/* The frame, from the stack pointer up: r15 r14 r13 r12 rbx rbp, then where to resume. */
function gpushim__switch
    .irp reg, rbp, rbx, r12, r13, r14, r15
    push %\reg
    .cfi_adjust_cfa_offset 8
    .cfi_rel_offset \reg, 0
    .endr
    mov %rsp, (%rdi)
    mov %rsi, %rsp
    .irp reg, r15, r14, r13, r12, rbx, rbp
    pop %\reg
    .cfi_adjust_cfa_offset -8
    .cfi_restore \reg
    .endr
    /* A fiber that comes to one barrier resumes one that waits at the one before, so a `ret` would
     * be mispredicted every time. A jump is predicted from history. */
    pop %rcx
    .cfi_adjust_cfa_offset -8
    .cfi_register rip, rcx
    jmp *%rcx
end gpushim__switch

function gpushim__fiber_start
    .cfi_undefined rip /* backtraces end here */
    nop                /* unwinders look one byte before the address to resume at */
.Lstart:
    mov %r12, %rdi
    call *%rbx
    ud2
end gpushim__fiber_start

function gpushim__make_context
    lea -56(%rdi), %rax
    mov %rdx, 24(%rax)
    mov %rsi, 32(%rax)
    movq $0, 40(%rax)
    lea .Lstart(%rip), %rcx
    mov %rcx, 48(%rax)
    ret
end gpushim__make_context

#elif defined(__aarch64__)

/* The frame, from the stack pointer up: x19 to x28, x29, x30 (where to resume), d8 to d15. */
.macro registers op
    \op x19, x20, [sp, #0]
    \op x21, x22, [sp, #16]
    \op x23, x24, [sp, #32]
    \op x25, x26, [sp, #48]
    \op x27, x28, [sp, #64]
    \op x29, x30, [sp, #80]
    \op d8, d9, [sp, #96]
    \op d10, d11, [sp, #112]
    \op d12, d13, [sp, #128]
    \op d14, d15, [sp, #144]
.endm

function gpushim__switch
    sub sp, sp, #160
    .cfi_def_cfa_offset 160
    registers stp
    .cfi_rel_offset x29, 80
    .cfi_rel_offset x30, 88
    mov x2, sp
    str x2, [x0]
    mov sp, x1
    registers ldp
    .cfi_restore x29
    .cfi_restore x30
    add sp, sp, #160
    .cfi_def_cfa_offset 0
    ret
end gpushim__switch

function gpushim__fiber_start
    .cfi_undefined x30 /* backtraces end here */
    nop                /* unwinders look just before the address to resume at */
.Lstart:
    mov x0, x20
    blr x19
    brk #1
end gpushim__fiber_start

function gpushim__make_context
    sub x0, x0, #160
    stp x1, x2, [x0, #0]
    adr x3, .Lstart
    stp xzr, x3, [x0, #80]
    ret
end gpushim__make_context

#endif

    .section .note.GNU-stack, "", %progbits
