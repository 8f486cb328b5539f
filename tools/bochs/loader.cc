// Starts a static executable with the CPU and the stack set up as Linux would have them.
#include <cpuid.h>
#include <elf.h>

#include "tools/bochs/machine.h"

namespace {

// AVX, AVX-512 and AMX instructions fault until their registers are switched on in XCR0.
void enable_vector_registers() {
  constexpr uint32_t kWanted = 0x7 | 0xE0 | 0x60000;  // x87, SSE and AVX; AVX-512; AMX
  uint32_t supported = 0;
  uint32_t unused[3];
  __cpuid_count(0xD, 0, supported, unused[0], unused[1], unused[2]);
  asm volatile("xsetbv" : : "c"(0), "a"(supported & kWanted), "d"(0));
}

void catch_system_calls() {
  constexpr uint32_t kStar = 0xC0000081;
  constexpr uint32_t kLstar = 0xC0000082;
  write_msr(kStar, uint64_t{CODE64_SEGMENT} << 32);
  write_msr(kLstar, reinterpret_cast<uint64_t>(&system_call_entry));
}

void catch_faults() {
  constexpr uint64_t kInterruptGate = 0x8E;
  static uint64_t gates[FAULT_COUNT][2];  // the second word is for addresses beyond 4 GiB
  auto entry = reinterpret_cast<uint64_t>(&fault_entries);
  for (auto& gate : gates) {
    gate[0] = (entry & 0xFFFF) | CODE64_SEGMENT << 16 | kInterruptGate << 40 | (entry >> 16) << 48;
    entry += FAULT_ENTRY_BYTES;
  }
  const struct [[gnu::packed]] {
    uint16_t limit;
    const void* base;
  } table = {sizeof(gates) - 1, gates};
  asm volatile("lidt %0" : : "m"(table) : "memory");
}

void load_segments(const Elf64_Ehdr& elf) {
  for (int i = 0; i < elf.e_phnum; ++i) {
    const Elf64_Phdr& segment = at<Elf64_Phdr>(PROGRAM_FILE + elf.e_phoff)[i];
    if (segment.p_type != PT_LOAD) continue;
    clear_bytes(segment.p_vaddr, segment.p_memsz);
    copy_bytes(segment.p_vaddr, PROGRAM_FILE + segment.p_offset, segment.p_filesz);
  }
}

// Lays out argc, argv, an empty environment and the auxiliary vector. Returns the stack pointer.
uint64_t* build_stack(const Elf64_Ehdr& elf) {
  auto* const stack = at<uint64_t>(STACK_TOP - 16 * PAGE_BYTES);
  uint64_t* next = stack + 1;
  for (const char* text = at<char>(ARGUMENTS_FILE); *text != 0; ++text) {
    *next++ = reinterpret_cast<uint64_t>(text);
    while (*text != 0) ++text;
  }
  stack[0] = next - (stack + 1);
  const auto add_pair = [&next](uint64_t first, uint64_t second) {
    *next++ = first;
    *next++ = second;
  };
  add_pair(0, 0);  // the ends of argv and of the environment
  add_pair(AT_PHDR, PROGRAM_FILE + elf.e_phoff);
  add_pair(AT_PHNUM, elf.e_phnum);
  add_pair(AT_PAGESZ, PAGE_BYTES);
  add_pair(AT_RANDOM, PROGRAM_FILE);  // any 16 bytes will do for the stack protector
  add_pair(AT_NULL, 0);
  return stack;
}

}  // namespace

void start_program() {
  catch_faults();
  catch_system_calls();
  enable_vector_registers();
  page_table[0] = 0;  // so that null pointers fault
  const Elf64_Ehdr& elf = *at<Elf64_Ehdr>(PROGRAM_FILE);
  load_segments(elf);
  // rdx would be a function to call at exit.
  asm volatile("mov %0, %%rsp; jmp *%1"
               :
               : "r"(build_stack(elf)), "r"(elf.e_entry), "d"(0)
               : "memory");
  __builtin_unreachable();
}
