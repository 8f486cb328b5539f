// The emulated machine, as the parts of the ROM share it. The numbers are macros for boot.S's sake.
#pragma once

// The first 4 MiB are the ROM's (see rom.ld), and static executables are linked just above.
// tools/bochs/run has to agree on the two files' addresses and on the size of memory.
#define STACK_TOP 0x3000000
#define ARGUMENTS_FILE 0x3000000  // each ends in a zero byte, and an empty one ends the list
#define PROGRAM_FILE 0x3800000
#define HEAP_START 0x8000000
#define MEMORY_PAGES 0x20000  // 512 MiB

#define PAGE_BYTES 4096
#define PAGE_PRESENT 1
#define PAGE_WRITABLE 2

#define CODE32_SEGMENT 8
#define CODE64_SEGMENT 16
#define DATA_SEGMENT 24  // syscall expects it right after the code segment

#define FAULT_COUNT 32
#define FAULT_ENTRY_BYTES 16

#ifndef __ASSEMBLER__
#include <cstdint>

extern "C" {
// In boot.S. The page table has an entry for every page of memory.
extern uint64_t page_table[MEMORY_PAGES];
void system_call_entry();
void fault_entries();

// Called by boot.S.
[[noreturn]] void start_program();
int64_t system_call(uint64_t a, uint64_t b, uint64_t c, uint64_t d, uint64_t number);
[[noreturn]] void report_fault(uint64_t vector, uint64_t instruction, uint64_t address);
}

template <typename T>
T* at(uint64_t address) {
  return reinterpret_cast<T*>(address);  // NOLINT(performance-no-int-to-ptr)
}

inline void write_msr(uint32_t msr, uint64_t value) {
  asm volatile("wrmsr" : : "c"(msr), "a"(value), "d"(value >> 32) : "memory");
}

// There is no C library here, and Bochs is quick at string instructions.
inline void copy_bytes(uint64_t to, uint64_t from, uint64_t count) {
  asm volatile("rep movsb" : "+D"(to), "+S"(from), "+c"(count) : : "memory");
}

inline void clear_bytes(uint64_t to, uint64_t count) {
  asm volatile("rep stosb" : "+D"(to), "+c"(count) : "a"(0) : "memory");
}
#endif
