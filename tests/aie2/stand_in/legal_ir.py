"""Holds the device code's optimised LLVM IR to what Peano can lower.

Usage: legal_ir.py FOLDER_TO_BUILD_IN
"""

import json
import re
import shlex
import sys
from pathlib import Path

from device_build import HERE, configure, run

SCALAR = r"(i1|i8|i16|i32|i64)"
WORD = r"(i1|i8|i16|i32)"
# 256, 512 and 1024 bits. The legalizer sees only the width of a lane, not its kind.
VECTOR = r"<((32|64|128) x i8|(16|32|64) x i16|(8|16|32) x (i32|float)|(4|8|16) x i64)>"
VALUE = rf"({SCALAR}|ptr|{VECTOR})"

# What has a rule in llvm-aie's AIE2LegalizerInfo.cpp, or never reaches it. Read that file before
# adding a line: an instruction without a rule ends the compilation. Floats have rules but are left
# out, since nearly all of them are library calls.
LEGAL = [
    rf"(add|sub|and|or|xor|shl|lshr|ashr) {SCALAR}",
    rf"mul {WORD}",
    rf"icmp \w+ {SCALAR}",
    r"icmp (eq|ne|u..) ptr",  # the selector has no signed comparison of pointers
    rf"(trunc|zext|sext) {SCALAR} {SCALAR}",
    r"ptrtoint ptr i32|inttoptr i32 ptr",  # widening a pointer to 64 bits is marked as broken
    rf"(phi|freeze) {VALUE}",
    rf"select i1 {VALUE} {VALUE}",
    rf"bitcast {VECTOR} {VECTOR}",
    rf"(load|store) ({SCALAR}|ptr) ptr",
    rf"(load|store) {VECTOR} ptr aligned",
    rf"alloca( {VALUE})*",
    rf"getelementptr( {VALUE})* ptr( i32)*",
    rf"(extractvalue|freeze) {WORD} i1",  # a sum and its carry, which part before the legalizer
    rf"(br|switch|unreachable|ret|call)( {VALUE})*",
    rf"llvm\.(abs|ctlz|[su]min|[su]max|fsh[lr]|[su](add|sub)\.(sat|with\.overflow))\.{WORD}",
    r"llvm\.(assume|lifetime\.(start|end)\.p0|experimental\.noalias\.scope\.decl)",
]
# These become calls into Peano's libraries, which the fixed-size entry points do without.
LIBRARY_CALLS = [rf"[su](div|rem) {WORD}", r"llvm\.mem(cpy|move|set)[.\w]+"]

# The check must refuse each of these, for the reason given.
CONTROLS = {
    "llvm.umul.with.overflow.i32": "bool f(unsigned a, unsigned b) { return a > ~0U / b; }",
    "llvm.trap": "void f() { __builtin_trap(); }",
    "llvm.ctpop.i32": "int f(unsigned a) { return __builtin_popcount(a); }",
    "mul i64": "long long f(long long a, long long b) { return a * b; }",
    "sdiv i32": "int f(int a, int b) { return a / b; }",
    "fadd float": "float f(float a, float b) { return a + b; }",
    "mul <8 x i32>": "void f(v8int32* a) { *a *= *a; }",
    "load <8 x i32> ptr": "using V [[gnu::aligned(4)]] = v8int32; void f(V* a) { a[1] = a[0]; }",
    "asm": 'void f() { __asm__ volatile(""); }',
}

# Constant sizes and a short list of types each fold the code in another way.
BUILDS = [
    [],
    ["-DUKRT_AIE2_SIZES=20x24x48;4x8x16", "-DUKRT_AIE2_B_COL_MAJ=ON"],
    ["-DUKRT_AIE2_TYPES=i8i4_i32"],
]
TYPE = r"<[^<>]+ x [^<>]+>|\b(?:i\d+|ptr|half|bfloat|float|double|fp128)\b"


def form_of(instruction: str) -> str:
    """An intrinsic's name, or the operation and its types."""
    if intrinsic := re.search(r"@(llvm\.[\w.]+)\(", instruction):
        return intrinsic[1]
    text = re.sub(r'[%@]("[^"]*"|[\w.$-]+)|range\([^)]*\)', "", instruction)
    if re.search(r"\basm\b", text):
        return "asm"
    words = re.sub(r"^\s*=?\s*((must|no)?tail )?", "", text).replace("samesign", "").split()
    types = re.findall(TYPE, text)
    alignment = re.search(r", align (\d+)", text)
    is_vector_access = words[0] in ("load", "store") and types[0].startswith("<")
    aligned = is_vector_access and alignment is not None and int(alignment[1]) >= 32
    operation = words[:2] if words[0] == "icmp" or "atomic" in words else words[:1]
    return " ".join(operation + types + (["aligned"] if aligned else []))


def forms_in(command: list[str]) -> set[str]:
    """Compiles to IR. A switch's cases are indented further than an instruction."""
    ir = run(*command, "-DUKRT_AIE2_AS_CALLS", "-w", "-S", "-emit-llvm", "-o", "-")
    return {form_of(line) for line in re.findall(r"^  [%\w].*", ir, re.MULTILINE)}


def refused(forms: set[str], rules: list[str]) -> list[str]:
    return sorted(form for form in forms if not any(re.fullmatch(rule, form) for rule in rules))


def main() -> None:
    folder = Path(sys.argv[1])
    faults = []
    seen: set[str] = set()
    for settings in BUILDS:
        configure(folder, *settings)
        for entry in json.loads((folder / "compile_commands.json").read_text()):
            name = Path(entry["file"]).name
            forms = forms_in(shlex.split(entry["command"]))
            if not forms:
                faults.append(f"{name}: no instruction was found")
            rules = LEGAL + ([] if name.startswith("mm") else LIBRARY_CALLS)
            faults += [f"{name}: not on Peano's list: {form}" for form in refused(forms, rules)]
            seen |= forms
    control = folder / "control.cc"
    for form, source in CONTROLS.items():
        control.write_text(source)
        command = [str(HERE / "bin/clang++"), "-std=c++20", "-O2", str(control)]
        if form not in refused(forms_in(command), LEGAL):
            faults.append(f"the check did not refuse {form} in: {source}")
    if faults:
        sys.exit("\n".join(dict.fromkeys(faults)))
    print(f"All {len(seen)} forms of instruction in the IR are on Peano's list.")


if __name__ == "__main__":
    main()
