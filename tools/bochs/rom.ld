/* A 64 KiB image in the place of a PC's BIOS, with its variables in the RAM above 1 MiB. */
ENTRY(reset)
SECTIONS {
  .rom 0xF0000 : {
    *(.start) *(.text*) *(.rodata*)
    . = 0xFFF0; /* where the CPU starts */
    *(.reset)
    . = 0x10000;
  }
  .bss 0x100000 (NOLOAD) : { *(.bss*) }
  bss_start = ADDR(.bss);
  bss_bytes = SIZEOF(.bss);
  .data : { *(.data*) }
  ASSERT(SIZEOF(.data) == 0, "Nothing copies initial values to RAM: variables must start as zero")
  /DISCARD/ : { *(.comment) *(.eh_frame*) *(.note*) }
}
