"""ukrt-iree-compile: iree-compile, with ukrt's microkernels in place of IREE's.

It leaves IREE's kernels out and puts iree_link.py in place of the linker, which adds ours.
"""

import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

PACKAGE = Path(__file__).parent
# With these, iree-compile stops before it would link anything.
STOPS_EARLY = ("help", "help-hidden", "help-list", "h", "version", "compile-to", "compile-mode")


def say(message: str) -> None:
    print(f"ukrt-iree-compile: {message}", file=sys.stderr)


def name_of(argument: str) -> str:
    return argument.lstrip("-").partition("=")[0] if argument.startswith("-") else ""


def expanded(arguments: list[str]) -> list[str]:
    """With each @file replaced by the arguments in it."""
    result = []
    for argument in arguments:
        if argument.startswith("@") and Path(argument[1:]).is_file():
            result += expanded(shlex.split(Path(argument[1:]).read_text(encoding="utf-8-sig")))
        else:
            result.append(argument)
    return result


def take(arguments: list[str], name: str) -> list[str]:
    """Removes each --name=value or --name value, and returns the values."""
    values = []
    while found := [i for i, argument in enumerate(arguments) if name_of(argument) == name]:
        _, equals, value = arguments.pop(found[0]).partition("=")
        values.append(value if equals or found[0] == len(arguments) else arguments.pop(found[0]))
    return values


def is_off(arguments: list[str], name: str) -> bool:
    values = [each.partition("=")[2].lower() for each in arguments if name_of(each) == name]
    return bool(values) and values[-1] in ("false", "0")


def with_defaults(arguments: list[str]) -> list[str]:
    """Turns on data tiling, without which no matmul becomes a ukernel call."""
    arguments = list(arguments)
    if not any(name_of(argument).endswith("-data-tiling") for argument in arguments):
        arguments.append("--iree-opt-data-tiling")
    for ukernels in take(arguments, "iree-llvmcpu-enable-ukernels")[-1:]:
        # ukrt has no convolution, so IREE generates that one.
        names = "mmt4d,pack,unpack" if ukernels == "all" else ukernels
        kept = [name for name in names.split(",") if name != "conv_nchwc"]
        arguments.append(f"--iree-llvmcpu-enable-ukernels={','.join(kept) or 'none'}")
    return arguments


def main() -> int:
    try:
        from iree.compiler.tools.binaries import find_tool
    except ImportError:
        say("IREE's compiler is not installed: pip install iree-base-compiler")
        return 2

    arguments = expanded(sys.argv[1:])
    end = [*arguments, "--"].index("--")
    arguments, files = arguments[:end], arguments[end:]
    archives = [*take(arguments, "ukrt-archive"), str(PACKAGE / "lib" / "libukrt_iree.a")]
    for archive in archives:
        if not Path(archive).is_file():
            say(f"there is no archive at '{archive}'")
            return 2
    if is_off(arguments, "iree-llvmcpu-link-embedded"):
        say(
            "--iree-llvmcpu-link-embedded=false is not supported. Use iree-compile with "
            f"--iree-llvmcpu-link-ukernel-bitcode=false, and link {archives[-1]} yourself."
        )
        return 2
    linker = [find_tool("iree-lld"), *take(arguments, "iree-llvmcpu-embedded-linker-path")][-1]
    take(arguments, "iree-llvmcpu-link-ukernel-bitcode")

    with tempfile.TemporaryDirectory(prefix="ukrt-") as folder:
        report, script = Path(folder, "report"), Path(folder, "link")
        report.touch()
        link = [sys.executable, "-IS", str(PACKAGE / "iree_link.py"), str(report), *archives]
        script.write_text(f'#!/bin/sh\nexec {shlex.join([*link, "--", linker])} "$@"\n')
        script.chmod(0o700)
        status = subprocess.call(
            [
                find_tool("iree-compile"),
                *with_defaults(arguments),
                "--iree-llvmcpu-link-ukernel-bitcode=false",
                f"--iree-llvmcpu-embedded-linker-path={script}",
                *files,
            ]
        )
        outcomes = report.read_text().splitlines()

    for target in sorted(set(outcomes) - {"linked"}):
        say(
            f"there is no ukrt archive for {target}. Build one with -DUKRT_CORE_ONLY=ON and a "
            "compiler for that target, and pass --ukrt-archive=path/to/libukrt_iree.a."
        )
    if status == 0 and not outcomes and not any(name_of(a) in STOPS_EARLY for a in arguments):
        say(
            "this model calls no ukernel, so ukrt does nothing for it. IREE calls them only for "
            "matmuls on the llvm-cpu back end, in the types that it tiles for the target CPU."
        )
    return status if status >= 0 else 128 - status
