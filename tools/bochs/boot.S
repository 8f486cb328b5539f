// Takes the CPU from reset to 64-bit mode, and holds the entry points that C++ cannot express.
// Everything stays in ring 0, with interrupts off and each page mapped at its own address.
#include "tools/bochs/machine.h"

#define CR0_PROTECTED 0x33     // PE, with the x87 unit on (MP, ET, NE) and the caches too
#define CR0_PAGING 0x80010000  // PG, and WP so that read-only pages bind ring 0 as well
#define CR4_FEATURES 0x40620   // PAE, OSFXSR, OSXMMEXCPT and OSXSAVE
#define MSR_EFER 0xC0000080
#define EFER_FEATURES 0x101    // long mode and the syscall instruction

// Points \count entries of a page table at consecutive pages, starting at \target.
.macro fill_table table, target, count
  mov $\table, %edi
  mov $\target + PAGE_PRESENT + PAGE_WRITABLE, %eax
  mov $\count, %ecx
1:
  mov %eax, (%edi)
  add $8, %edi
  add $PAGE_BYTES, %eax
  loop 1b
.endm

  .section .reset, "ax"
  .code16
  .globl reset
reset:
  ljmp $0xF000, $0  // to real_mode, which rom.ld puts first

  .section .start, "ax"
real_mode:
  cli
  lgdtl %cs:gdt_pointer - real_mode
  mov $CR0_PROTECTED, %eax
  mov %eax, %cr0
  ljmpl $CODE32_SEGMENT, $protected_mode

  .code32
protected_mode:
  mov $DATA_SEGMENT, %eax
  mov %eax, %ds
  mov %eax, %es
  mov %eax, %ss

  mov $bss_start, %edi
  mov $bss_bytes, %ecx
  xor %eax, %eax
  rep stosb

  fill_table level4, level3, 1
  fill_table level3, level2, 1
  fill_table level2, page_table, MEMORY_PAGES/512
  fill_table page_table, 0, MEMORY_PAGES
  mov $level4, %eax
  mov %eax, %cr3

  mov $CR4_FEATURES, %eax
  mov %eax, %cr4
  mov $MSR_EFER, %ecx
  rdmsr
  or $EFER_FEATURES, %eax
  wrmsr
  mov $CR0_PROTECTED + CR0_PAGING, %eax
  mov %eax, %cr0
  ljmp $CODE64_SEGMENT, $long_mode

  .code64
long_mode:
  mov $stack_top, %esp
  call start_program

  .balign 8
gdt:  // flat segments, in the order of machine.h's selectors
  .quad 0, 0x00CF9B000000FFFF, 0x00AF9B000000FFFF, 0x00CF93000000FFFF
gdt_pointer:
  .word gdt_pointer - gdt - 1
  .long gdt

// Linux keeps every register but rax, rcx and r11, and leaves the caller's stack alone.
  .text
  .globl system_call_entry
system_call_entry:
  mov %rsp, program_stack
  mov $stack_top, %esp
  .irp register, rcx, r11, rdi, rsi, rdx, r8, r9, r10
  push %\register
  .endr
  mov %r10, %rcx
  mov %rax, %r8
  call system_call
  .irp register, r10, r9, r8, rdx, rsi, rdi
  pop %\register
  .endr
  popf      // syscall left the flags in r11,
  pop %rcx  // and the return address in rcx
  mov program_stack, %rsp
  jmp *%rcx

// One entry for each exception, FAULT_ENTRY_BYTES apart.
  .globl fault_entries
  .balign FAULT_ENTRY_BYTES
fault_entries:
  .set vector, 0
  .rept FAULT_COUNT
  mov $vector, %edi
  jmp fault
  .balign FAULT_ENTRY_BYTES
  .set vector, vector + 1
  .endr
fault:
  // The CPU aligns the stack to 16 bytes and pushes five words, then for some faults an error code.
  or $8, %rsp
  mov (%rsp), %rsi
  mov %cr2, %rdx
  mov $stack_top, %esp
  call report_fault

  .bss
  .balign PAGE_BYTES
level4: .skip PAGE_BYTES
level3: .skip PAGE_BYTES
level2: .skip PAGE_BYTES
  .globl page_table
page_table: .skip 8 * MEMORY_PAGES
  .skip 4 * PAGE_BYTES
stack_top:
program_stack: .skip 8

  .section .note.GNU-stack, "", @progbits
