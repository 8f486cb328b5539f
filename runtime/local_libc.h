// Compilers call memcpy and memset for large structs even in freestanding code. The build includes
// this in each of the core's files, where the two stay local: no link needs them or can pick them
// up.
#pragma once

#include <stddef.h>
#include <stdint.h>

#define UKRT_TEXT_OF(tokens) #tokens
#define UKRT_LABEL(prefix, name) \
  __asm__(UKRT_TEXT_OF(prefix) name)  // NOLINT(bugprone-macro-parentheses)

static void* ukrt_copy(void* to, const void* from, size_t size)
    UKRT_LABEL(__USER_LABEL_PREFIX__, "memcpy");
static void* ukrt_set(void* to, int value, size_t size) UKRT_LABEL(__USER_LABEL_PREFIX__, "memset");

__attribute__((used)) static void* ukrt_copy(void* to, const void* from, size_t size) {
  auto* const target = static_cast<char*>(to);
  const auto* const source = static_cast<const char*>(from);
  size_t i = 0;
  using Word = uintptr_t;
  if ((reinterpret_cast<Word>(to) | reinterpret_cast<Word>(from)) % sizeof(Word) == 0) {
    for (; i + sizeof(Word) <= size; i += sizeof(Word)) {
      *reinterpret_cast<Word*>(target + i) = *reinterpret_cast<const Word*>(source + i);
    }
  }
  for (; i < size; ++i) target[i] = source[i];
  return to;
}

__attribute__((used)) static void* ukrt_set(void* to, int value, size_t size) {
  for (size_t i = 0; i < size; ++i) static_cast<char*>(to)[i] = static_cast<char>(value);
  return to;
}
