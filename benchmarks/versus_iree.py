"""Whole compiled programs, from iree-compile and from ukrt-iree-compile with the same flags.

Both run on one thread of IREE's stock runtime.
The model needs onnx, huggingface_hub and tokenizers 1.0 or later.
"""

import argparse
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path
from typing import Any

import iree.runtime as runtime
import numpy as np
from ml_dtypes import bfloat16
from numpy.typing import NDArray
from timing import best_seconds

FLAGS = [
    "--iree-hal-target-device=local",
    "--iree-hal-local-target-device-backends=llvm-cpu",
    "--iree-opt-data-tiling",
]
DTYPES = {"f32": np.float32, "f16": np.float16, "bf16": bfloat16, "i8": np.int8, "i16": np.int16}
TOOLS = Path(sys.executable).parent
GENERATOR = np.random.default_rng(0)


def compare(title: str, source: bytes, inputs: list[NDArray[Any]], flags: list[str]) -> None:
    config = runtime.Config("local-sync")
    allocate = partial(
        config.device.allocator.allocate_buffer_copy,
        runtime.MemoryType.DEVICE_LOCAL,
        runtime.BufferUsage.DEFAULT,
        config.device,
    )
    arguments = [
        allocate(array.view(np.int16), runtime.HalElementType.BFLOAT_16)
        if array.dtype == bfloat16
        else runtime.asdevicearray(config.device, array)
        for array in inputs
    ]
    calls, costs = [], []
    for compiler in ("iree-compile", "ukrt-iree-compile"):
        begin = time.perf_counter()
        program = subprocess.check_output([TOOLS / compiler, "-", *FLAGS, *flags], input=source)
        costs.append((time.perf_counter() - begin, len(program)))
        module = runtime.VmModule.copy_buffer(config.vm_instance, program)
        calls.append(partial(runtime.load_vm_module(module, config)["main"], *arguments))
    theirs, ours = (call().to_host().astype(float) for call in calls)
    difference = np.abs(ours - theirs).max() / np.abs(theirs).max()
    stock, ukrt = best_seconds(*calls)
    print(
        f"{title:34}{stock * 1e3:10.3f}{ukrt * 1e3:10.3f}{stock / ukrt:8.2f}x{difference:12.1e}"
        f"{costs[1][0] - costs[0][0]:+9.2f} s{(costs[1][1] - costs[0][1]) / 1024:+6.0f} KiB",
        flush=True,
    )


def compare_matmul(element: str, m: int, n: int, k: int, cpu: str, flags: list[str]) -> None:
    """A product of one row has constant weights, which IREE packs as it compiles."""
    a, b = (GENERATOR.uniform(-9, 9, shape).astype(DTYPES[element]) for shape in ((m, k), (k, n)))
    sums = "i32" if element.startswith("i") else "f32"
    lhs, rhs, out = (
        f"tensor<{m}x{k}x{element}>",
        f"tensor<{k}x{n}x{element}>",
        f"tensor<{m}x{n}x{sums}>",
    )
    constant = f'%b = arith.constant dense<"0x{b.tobytes().hex()}"> : {rhs}' if m == 1 else ""
    source = f"""func.func @main(%a: {lhs}{"" if constant else f", %b: {rhs}"}) -> {out} {{
      {constant}
      %zero = arith.constant {"0" if sums == "i32" else "0.0"} : {sums}
      %empty = tensor.empty() : {out}
      %c = linalg.fill ins(%zero : {sums}) outs(%empty : {out}) -> {out}
      %r = linalg.matmul ins(%a, %b : {lhs}, {rhs}) outs(%c : {out}) -> {out}
      return %r : {out}
    }}"""
    flags = [*flags, f"--iree-llvmcpu-target-cpu={cpu}"]
    compare(f"{element} {m}x{n}x{k} {cpu}", source.encode(), [a] if constant else [a, b], flags)


def compare_model(flags: list[str]) -> None:
    import onnx
    from huggingface_hub import hf_hub_download
    from tokenizers import Tokenizer

    name, length = "Xenova/all-MiniLM-L6-v2", 128
    tokenizer = Tokenizer.from_file(hf_hub_download(name, "tokenizer.json")).compile()
    tokens = tokenizer.encode("Microkernels multiply small tiles of large matrices. " * 20).ids[
        :length
    ]
    model = onnx.load(hf_hub_download(name, "onnx/model.onnx"))
    model.graph.name = "main"
    for value in (*model.graph.input, *model.graph.output):
        for dimension, size in zip(value.type.tensor_type.shape.dim, (1, length), strict=False):
            dimension.dim_value = size
    with tempfile.NamedTemporaryFile(suffix=".onnx") as file:
        onnx.save(model, file.name)
        source = subprocess.check_output(
            [TOOLS / "iree-import-onnx", file.name, "--opset-version=17"]
        )
    ids = np.array([tokens], np.int64)
    inputs = [ids, np.ones_like(ids), np.zeros_like(ids)]
    flags = [*flags, "--iree-llvmcpu-target-cpu=host"]
    compare("MiniLM f32", source, inputs, flags)
    for half in ("bf16", "f16"):
        demote = f"--iree-global-opt-demote-contraction-inputs-type={half}"
        compare(
            f"MiniLM {half} matmuls",
            source,
            inputs,
            [*flags, demote, "--iree-global-opt-demote-contraction-inputs-operations=all"],
        )


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, epilog="Other flags go to both compilers."
    )
    parser.add_argument("--model", action="store_true", help="time all-MiniLM-L6-v2, not matmuls")
    options, flags = parser.parse_known_args()
    print(f"{'':34}{'IREE ms':>10}{'ukrt ms':>10}{'speed-up':>9}{'difference':>12}  added by ukrt")
    if options.model:
        return compare_model(flags)
    for element in DTYPES:
        for shape in (
            (32, 32, 32),
            (197, 768, 768),
            (512,) * 3,
            (1024,) * 3,
            (2048,) * 3,
            (1, 2048, 2048),
        ):
            compare_matmul(element, *shape, "host", flags)
    for element in ("f32", "bf16", "i8"):
        for cpu in ("x86-64-v3", "generic"):
            compare_matmul(element, 512, 512, 512, cpu, flags)


if __name__ == "__main__":
    main()
