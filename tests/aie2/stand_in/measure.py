"""Builds the device code with riscv32 in Peano's place, and checks its stack and code size.

Usage: measure.py FOLDER_TO_BUILD_IN
"""

import re
import resource
import signal
import subprocess
import sys
from pathlib import Path

from device_build import HERE, ROOT, configure, run

STACK_LIMIT = 512
CODE_LIMIT = 8192
STRUCT_ABI_CODE_LIMIT = 9216
QEMU = ("qemu-riscv32", "-cpu", "rv32,v=true,vlen=512,vext_spec=v1.0")
SIZED_NAMES = {
    "bf16_bf16": ("matmul_bf16_bf16_bf16_64x64x64_4x8x4", "zero_fill_bf16_64x64"),
    "bf16_f32": ("matmul_bf16_bf16_f32_64x64x64_4x8x4", "zero_fill_f32_64x64"),
    "i8_i32": ("matmul_i8_i8_i32_64x64x64_4x8x8", "zero_fill_i32_64x64"),
    "i8i4_i32": ("matmul_i8_i4_i32_64x64x64_4x16x8", "zero_fill_i32_64x64"),
    "i16_i32": ("matmul_i16_i16_i32_64x64x64_4x4x4", "zero_fill_i32_64x64"),
}
TYPES = list(SIZED_NAMES)


def build(folder: Path, types: list[str], *targets: str) -> Path:
    """Returns the folder of objects and libraries."""
    configure(folder, f"-DUKRT_AIE2_TYPES={';'.join(types)}")
    run("ninja", "-C", folder, *targets)
    return folder / "lib"


def link(roots: list[str], *objects: Path) -> Path:
    """Keeps what `roots` need. With no library to link, a call to memcpy or soft float fails."""
    image = objects[0].with_name("image.elf")
    keep = [f"--undefined={root}" for root in roots]
    run(
        "ld.lld-22",
        "--gc-sections",
        "--fatal-warnings",
        "-e",
        roots[0],
        *keep,
        *objects,
        "-o",
        image,
    )
    return image


def disassemble(image: Path) -> str:
    return run("llvm-objdump-22", "-d", "--no-show-raw-insn", image)


def stack_bytes(image: Path) -> int:
    """The sum of every frame, which bounds any chain of calls.

    The compiler's own table of frames leaves out spilled vectors, so this reads the code.
    """
    code = disassemble(image)
    if re.search(r"\b(sub|andi)\s+sp,", code):
        sys.exit("a frame is realigned, or too large for one instruction")
    return sum(int(size, 16) for size in re.findall(r"addi\s+sp, sp, -(\w+)", code))


def fits(library: Path, matmul: str, zero: str, code_limit: int = CODE_LIMIT) -> bool:
    stack = max(stack_bytes(link([root], library)) for root in (matmul, zero))
    code = int(run("llvm-size-22", link([matmul, zero], library)).splitlines()[1].split()[0])
    print(f"{library.name}: {matmul} and {zero}: stack {stack}, code {code}")
    return 0 < stack < STACK_LIMIT and code < code_limit


def link_one_call(mm: Path, matmul: str, rhs_tile: int, out_tile: int, offset: int = 0) -> Path:
    caller = mm.with_name("one_call.o")
    run(
        *("clang-22", "--target=riscv32-unknown-elf", "-march=rv32im", "-ffreestanding", "-O2"),
        *(f"-DMATMUL={matmul}", f"-DOFFSET={offset}", "-DLHS_TILE=32"),
        *(f"-DRHS_TILE={rhs_tile}", f"-DOUT_TILE={out_tile}"),
        *("-I", ROOT / "runtime/include", "-c", HERE / "one_call.c", "-o", caller),
    )
    return link(["_start"], mm, caller)


def print_instruction_counts(mm: Path, matmul: str, rhs_tile: int, out_tile: int) -> None:
    """The checks end where the first intrinsic, a nop here, reads the rounding mode."""
    image = link_one_call(mm, matmul, rhs_tile, out_tile)
    intrinsics = {int(at, 16) for at in re.findall(r"(\w+):\s+nop", disassemble(image))}
    step = "-one-insn-per-tb" if "-one-insn-per-tb" in run("qemu-riscv32", "-h") else "-singlestep"
    log = mm.with_name("trace.log")
    run(*QEMU, step, "-d", "exec,nochain", "-D", log, image)
    trace = [int(at, 16) for at in re.findall(r"\[\w+/(\w+)/", log.read_text())]
    checks = next(place for place, at in enumerate(trace) if at in intrinsics)
    print(f"{matmul}: {len(trace)} instructions, of which {checks} pass and check the arguments")


def check_wide_offset_traps(mm: Path) -> None:
    """The error event is an illegal instruction here.

    Only a 32-bit target can show this: cut to 32 bits, the offset would be a valid 0.
    """
    image = link_one_call(mm, "matmul_bf16_f32", 32, 16, offset=1 << 32)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    done = subprocess.run([*QEMU, str(image)], check=False, capture_output=True)
    if done.returncode != -signal.SIGILL:
        sys.exit(f"an offset of 2^32 did not trap: the exit status is {done.returncode}")


def main() -> None:
    folder = Path(sys.argv[1])
    lib = build(folder, TYPES)
    link(["ukrt_aie2_self_test"], lib / "self_test.o", lib / "mm.o")
    link(["ukrt_iree_uk_pack", "ukrt_iree_uk_unpack"], lib / "libukrt_aie2.a")
    results = [fits(lib / "mm.o", *names) for names in SIZED_NAMES.values()]
    for file in ("mm.o", "mm_three_pointer.o"):
        results += [fits(lib / file, f"matmul_{name}", f"zero_{name}") for name in TYPES]
    print_instruction_counts(lib / "mm.o", "matmul_bf16_bf16", 32, 16)
    print_instruction_counts(lib / "mm.o", "matmul_bf16_f32", 32, 16)
    print_instruction_counts(lib / "mm.o", "matmul_i8_i32", 64, 32)
    check_wide_offset_traps(lib / "mm.o")
    for name in TYPES:
        lib = build(folder, [name], "ukrt_aie2")
        print(f"With only {name}: ", end="")
        names = ("ukrt_iree_uk_mmt4d", "ukrt_iree_uk_fill")
        results.append(fits(lib / "libukrt_aie2.a", *names, STRUCT_ABI_CODE_LIMIT))
    if not all(results):
        sys.exit(
            f"the limits are {STACK_LIMIT} bytes of stack and {CODE_LIMIT} of code, "
            f"or {STRUCT_ABI_CODE_LIMIT} for the struct ABI"
        )


if __name__ == "__main__":
    main()
