"""Stands in for IREE's linker: iree_link.py REPORT ARCHIVE... -- LINKER ARGUMENT...

If the code being linked calls a ukernel, this adds the first archive built for its processor, and
writes "linked" to the report, or else the name of the processor. One compilation may link for
several, since IREE evaluates constants on the host.
"""

import os
import sys
from pathlib import Path

# By ELF's e_machine and class.
PROCESSORS = {
    (3, 1): "x86",
    (40, 1): "32-bit Arm",
    (62, 2): "x86-64",
    (183, 2): "AArch64",
    (243, 1): "riscv32",
    (243, 2): "riscv64",
}


def processor_of(contents: bytes) -> str:
    """Of an ELF object, or of the first in an archive."""
    _, magic, header = contents.partition(b"\x7fELF")
    if not magic:
        return "a format other than ELF"
    machine = int.from_bytes(header[14:16], "little")
    return PROCESSORS.get((machine, header[0]), f"ELF machine {machine}")


def main() -> int:
    split = sys.argv.index("--")
    report, *archives = sys.argv[1:split]
    command = sys.argv[split + 1 :]
    objects = [Path(argument).read_bytes() for argument in command if argument.endswith(".o")]
    if callers := [contents for contents in objects if b"iree_uk_" in contents]:
        target = processor_of(callers[0])
        usable = [path for path in archives if processor_of(Path(path).read_bytes()) == target]
        with open(report, "a") as file:
            print("linked" if usable else target, file=file)
        if not usable:
            return 1
        command.append(usable[0])
    os.execvp(command[0], command)


if __name__ == "__main__":
    sys.exit(main())
