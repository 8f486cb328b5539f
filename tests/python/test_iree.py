"""Models compiled by ukrt-iree-compile and run by IREE's stock runtime."""

import os
import platform
import subprocess
import sys
from functools import partial
from pathlib import Path

import iree.runtime as runtime
import numpy as np
import pytest
from ml_dtypes import bfloat16
from support import assert_product, random

IS_X86 = platform.machine() == "x86_64"
HAS_AVX2 = IS_X86 and " avx2 " in Path("/proc/cpuinfo").read_text()
TARGETS = ["host", "generic", *(["x86-64-v3"] if HAS_AVX2 else [])]
TYPES = {"f32": np.float32, "f16": np.float16, "bf16": bfloat16, "i8": np.int8, "i16": np.int16}
LOCAL = ["--iree-hal-target-device=local", "--iree-hal-local-target-device-backends=llvm-cpu"]
HOST = "--iree-llvmcpu-target-cpu=host"
# Each is an op, the shapes of its inputs, and whether those are dynamic and the output given.
MODELS = {
    "matmul": ("matmul", (67, 131), (131, 83), False, False),
    "batch": ("batch_matmul", (3, 20, 37), (3, 37, 41), False, False),
    "matvec": ("matvec", (45, 300), (300,), False, False),
    "accumulate": ("matmul", (3, 70), (70, 50), False, True),
    "dynamic": ("matmul", (35, 29), (29, 18), True, True),
}


def tensor(shape, element, dynamic=False):
    return f"tensor<{''.join('?x' if dynamic else f'{size}x' for size in shape)}{element}>"


def matmul_function(name, element):
    op, a_shape, b_shape, dynamic, accumulates = MODELS[name]
    out = "i32" if element.startswith("i") else "f32"
    c_shape = (np.empty(a_shape, bool) @ np.empty(b_shape, bool)).shape
    a, b, c = (
        tensor(s, e, dynamic) for s, e in ((a_shape, element), (b_shape, element), (c_shape, out))
    )
    zeros = f"""%zero = arith.constant {"0" if out == "i32" else "0.0"} : {out}
      %empty = tensor.empty() : {c}
      %c = linalg.fill ins(%zero : {out}) outs(%empty : {c}) -> {c}"""
    return f"""func.func @{name}_{element}(%a: {a}, %b: {b}{f", %c: {c}" * accumulates}) -> {c} {{
      {"" if accumulates else zeros}
      %r = linalg.{op} ins(%a, %b : {a}, {b}) outs(%c : {c}) -> {c}
      return %r : {c}
    }}"""


def compile_model(folder, source, *flags):
    command = [Path(sys.executable).with_name("ukrt-iree-compile"), "-", *LOCAL, *flags]
    return subprocess.run(
        [*command, "-o", folder / "m.vmfb"], input=source, text=True, capture_output=True
    )


def load(folder, source, *flags):
    """Returns a function that calls one of the model's by name."""
    compiled = compile_model(folder, source, *flags)
    assert compiled.returncode == 0 and "ukrt-iree-compile:" not in compiled.stderr, compiled.stderr
    module = runtime.load_vm_flatbuffer((folder / "m.vmfb").read_bytes(), driver="local-task")
    device = module._context.config.device

    def to_device(array):
        if array.dtype != bfloat16:
            return array
        return device.allocator.allocate_buffer_copy(
            runtime.MemoryType.DEVICE_LOCAL,
            runtime.BufferUsage.DEFAULT,
            device,
            array.view(np.int16),
            runtime.HalElementType.BFLOAT_16,
        )

    return lambda name, *arrays: module[name](*map(to_device, arrays)).to_host()


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize("ukernels", ["mmt4d", "mmt4d,pack,unpack"])
def test_products_match_numpy(tmp_path, target, ukernels):
    source = "\n".join(matmul_function(name, element) for name in MODELS for element in TYPES)
    call = load(
        tmp_path,
        source,
        f"--iree-llvmcpu-target-cpu={target}",
        f"--iree-llvmcpu-enable-ukernels={ukernels}",
    )
    for name, (_, a_shape, b_shape, _, accumulates) in MODELS.items():
        for element, dtype in TYPES.items():
            a, b = random(a_shape, dtype), random(b_shape, dtype)
            sums = np.int32 if element.startswith("i") else np.float32
            old = [random((a_shape[0], b_shape[-1]), sums)] * accumulates
            assert_product(call(f"{name}_{element}", a, b, *old), a, b, *old)


@pytest.mark.skipif("UKRT_AARCH64_ARCHIVE" not in os.environ, reason="needs a cross build")
@pytest.mark.parametrize(
    ("features", "cpu"), [("+neon", "cortex-a53"), ("+dotprod,+i8mm,+bf16,+fp16fml", "max")]
)
def test_an_aarch64_target_under_emulation(tmp_path, features, cpu):
    compiled = compile_model(
        tmp_path,
        "\n".join(matmul_function("matmul", element) for element in TYPES),
        "--iree-llvmcpu-target-triple=aarch64-linux-gnu",
        "--iree-llvmcpu-target-cpu=generic",
        f"--iree-llvmcpu-target-cpu-features={features}",
        "--iree-llvmcpu-enable-ukernels=all",
        f"--ukrt-archive={os.environ['UKRT_AARCH64_ARCHIVE']}",
    )
    assert compiled.returncode == 0 and not compiled.stderr, compiled.stderr
    run = ["qemu-aarch64", "-L", "/usr/aarch64-linux-gnu", "-cpu", cpu]
    run += [os.environ["UKRT_AARCH64_RUN_MODULE"], "--module=m.vmfb", "--device=local-sync"]
    for element, dtype in TYPES.items():
        a, b = random((67, 131), dtype), random((131, 83), dtype)
        a.tofile(tmp_path / "a.bin")
        b.tofile(tmp_path / "b.bin")
        inputs = [f"--input=67x131x{element}=@a.bin", f"--input=131x83x{element}=@b.bin"]
        call = [f"--function=matmul_{element}", *inputs, "--output=@c.npy"]
        subprocess.run([*run, *call], cwd=tmp_path, check=True)
        assert_product(np.load(tmp_path / "c.npy"), a, b)


def test_a_transposing_pack_of_a_strided_dimension(tmp_path):
    source = """func.func @f(%in: tensor<121x16x64xbf16>) -> tensor<64x8x8x16x2xi16> {
      %padding = arith.constant 0.0 : bf16
      %empty = tensor.empty() : tensor<64x8x8x16x2xbf16>
      %tiles = linalg.pack %in padding_value(%padding : bf16) outer_dims_perm = [2, 0, 1]
          inner_dims_pos = [0, 1] inner_tiles = [16, 2] into %empty
          : tensor<121x16x64xbf16> -> tensor<64x8x8x16x2xbf16>
      %kept = util.optimization_barrier %tiles : tensor<64x8x8x16x2xbf16>
      %bits = tensor.bitcast %kept : tensor<64x8x8x16x2xbf16> to tensor<64x8x8x16x2xi16>
      return %bits : tensor<64x8x8x16x2xi16>
    }"""
    values = random((121, 16, 64), bfloat16)
    tiles = load(tmp_path, source, HOST, "--iree-llvmcpu-enable-ukernels=all")("f", values)
    padded = np.pad(values.view(np.int16), ((0, 7), (0, 0), (0, 0)))
    np.testing.assert_array_equal(tiles, padded.reshape(8, 16, 8, 2, 64).transpose(4, 0, 2, 1, 3))


def archive_of(folder, code, compiler=("cc",)):
    flags = ["-O1", "-fPIC", "-ffreestanding", "-fno-stack-protector", "-xc", "-c", "-"]
    subprocess.run([*compiler, *flags, "-o", folder / "k.o"], input=code, text=True, check=True)
    subprocess.run(["ar", "rcs", folder / "k.a", folder / "k.o"], check=True)
    return f"--ukrt-archive={folder / 'k.a'}"


def test_a_wrong_kernel_changes_the_result(tmp_path):
    sevens = """
    int iree_uk_mmt4d(void* a, long ao, long as, void* b, long bo, long bs, float* c, long co,
                      long cs, long m, long n, long k, int m0, int n0) {
      for (long i = 0; i < m * n * m0 * n0; ++i) c[co + i] = 7;
      return 0;
    }"""
    call = load(tmp_path, matmul_function("matmul", "f32"), HOST, archive_of(tmp_path, sevens))
    assert (
        call("matmul_f32", random((67, 131), np.float32), random((131, 83), np.float32)) == 7
    ).all()


def test_it_says_when_no_ukernel_is_called(tmp_path):
    source = """func.func @f(%a: tensor<9xf32>) -> tensor<9xf32> {
      %r = arith.addf %a, %a : tensor<9xf32>
      return %r : tensor<9xf32>
    }"""
    compiled = compile_model(tmp_path, source, HOST)
    assert compiled.returncode == 0 and "calls no ukernel" in compiled.stderr


def test_response_files_and_the_end_of_options(tmp_path):
    (tmp_path / "m.mlir").write_text(matmul_function("matmul", "f32"))
    (tmp_path / "flags").write_bytes("\r\n".join([*LOCAL, HOST]).encode("utf-8-sig"))
    command = [
        Path(sys.executable).with_name("ukrt-iree-compile"),
        "@flags",
        "-o",
        "m.vmfb",
        "--",
        "m.mlir",
    ]
    run = partial(subprocess.run, command, cwd=tmp_path, text=True, capture_output=True)
    assert (run().returncode, run().stderr) == (0, "")
    (tmp_path / "flags").write_text("--iree-llvmcpu-link-embedded=false")
    assert "is not supported" in run().stderr


def test_it_says_when_it_has_no_archive(tmp_path):
    triple, name = ("aarch64", "AArch64") if IS_X86 else ("x86_64", "x86-64")
    flags = [
        f"--iree-llvmcpu-target-triple={triple}-linux-gnu",
        "--iree-llvmcpu-target-cpu=generic",
    ]
    compiled = compile_model(tmp_path, matmul_function("matmul", "f32"), *flags)
    assert compiled.returncode != 0 and f"no ukrt archive for {name}" in compiled.stderr
