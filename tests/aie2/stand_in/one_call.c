/* A riscv32 Linux program that makes one 64x64x64 call. measure.py defines the macros. */
#include "ukrt/aie2.h"

static _Alignas(32) char a[8192], b[8192], c[16384];

void _start(void) { /* NOLINT(bugprone-reserved-identifier) */
  MATMUL(a, OFFSET, 0, 0, 16 * LHS_TILE, LHS_TILE, b, 0, 0, 0, 8 * RHS_TILE, RHS_TILE, c, 0, 0, 0,
         16 * OUT_TILE, OUT_TILE);
  __asm__ volatile("li a0, 0\nli a7, 93\necall"); /* exit(0) */
}
