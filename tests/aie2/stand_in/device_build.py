"""The device build, with riscv32 in Peano's place."""

import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[2]


def run(*command: str | Path) -> str:
    done = subprocess.run(command, check=False, stdout=subprocess.PIPE, text=True)
    if done.returncode != 0:
        sys.exit(f"{done.stdout}failed: {' '.join(map(str, command))}")
    return done.stdout


def configure(folder: Path, *settings: str) -> None:
    """Each AIE2 setting that is not given returns to its default."""
    run(
        *("cmake", "-S", ROOT, "-B", folder, "-G", "Ninja", "-DUKRT_WERROR=ON"),
        *("--toolchain", ROOT / "cmake/toolchains/peano.cmake", f"-DPEANO_INSTALL_DIR={HERE}"),
        *("-DCMAKE_EXPORT_COMPILE_COMMANDS=ON", "-UUKRT_AIE2_*", *settings),
    )
