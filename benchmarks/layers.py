"""Whole layers on one core: QLinearMatMul beside ONNX Runtime, and what an epilogue costs.

Needs onnx and onnxruntime. Further shapes, as MxNxK, may be given as arguments.
"""

import sys
import time
from collections.abc import Callable
from functools import partial
from statistics import geometric_mean
from typing import Any

import numpy as np
import onnx
import onnxruntime
from ml_dtypes import bfloat16
from numpy.typing import NDArray

import ukrt

SHAPES = [(1, 1536, 576), (197, 768, 768), (3136, 256, 64), (12544, 96, 16)]
GENERATOR = np.random.default_rng()


def best_times(*calls: Callable[[], object], seconds: float = 0.6) -> list[float]:
    """The calls take turns, so that a noisy spell hits them all."""
    best = [float("inf")] * len(calls)
    deadline = time.perf_counter() + seconds
    while time.perf_counter() < deadline:
        for i, call in enumerate(calls):
            for _ in range(3):
                start = time.perf_counter()
                call()
                best[i] = min(best[i], time.perf_counter() - start)
    return best


def session_for(constants: dict[str, Any]) -> onnxruntime.InferenceSession:
    graph = onnx.helper.make_graph(
        [onnx.helper.make_node("QLinearMatMul", ["a", *constants], ["y"])],
        "layer",
        [onnx.helper.make_tensor_value_info("a", onnx.TensorProto.UINT8, None)],
        [onnx.helper.make_tensor_value_info("y", onnx.TensorProto.UINT8, None)],
        [onnx.numpy_helper.from_array(np.asarray(v), name) for name, v in constants.items()],
    )
    model = onnx.helper.make_model(
        graph, opset_imports=[onnx.helper.make_opsetid("", 21)], ir_version=10
    )
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    return onnxruntime.InferenceSession(model.SerializeToString(), options)


def qlinear_speedup(m: int, n: int, k: int) -> float:
    a = GENERATOR.integers(0, 256, (m, k), np.uint8)
    # Seven bits, since ONNX Runtime's sums saturate on AVX2 with eight.
    b = GENERATOR.integers(-64, 64, (k, n), np.int8)
    a_scale, b_scale = np.float32(0.02), GENERATOR.uniform(0.5, 1, n).astype(np.float32) / 100
    out_scale, a_zero, out_zero = np.float32(k**0.5 / 100), np.uint8(120), np.uint8(130)
    session = session_for(
        {
            "a_scale": a_scale,
            "a_zero": a_zero,
            "b": b,
            "b_scale": b_scale,
            "b_zero": np.zeros(n, np.int8),
            "out_scale": out_scale,
            "out_zero": out_zero,
        }
    )
    theirs = partial(session.run, None, {"a": a})
    ours = partial(
        ukrt.matmul,
        a,
        ukrt.Weights(b, a_dtype=np.uint8),
        a_zero_point=a_zero,
        scale=a_scale * b_scale / out_scale,
        out_zero_point=out_zero,
        threads=1,
    )
    steps = np.abs(ours().astype(int) - theirs()[0]).max()
    our_time, their_time = best_times(ours, theirs)
    print(
        f"QLinearMatMul {m}x{n}x{k}: {our_time * 1e6:.1f} us,",
        f"{their_time / our_time:.2f}x ONNX Runtime, off by at most {steps}",
    )
    return their_time / our_time


def normal(*shape: int) -> NDArray[np.float32]:
    return GENERATOR.standard_normal(shape, np.float32)


def epilogue_costs(m: int, n: int, k: int, dtype: Any) -> None:
    a, b = (normal(m, k) * 20).astype(dtype), ukrt.Weights((normal(k, n) * 20).astype(dtype))
    out = ukrt.matmul(a, b)
    product = partial(ukrt.matmul, a, b, threads=1)
    bias = normal(n).astype(out.dtype)
    full: dict[str, Any] = {
        "scale": normal(n) / 9000,
        "row_scale": normal(m),
        "bias": normal(n),
        "activation": "gelu",
    }
    if dtype == np.int8:
        full["a_zero_point"] = 3
    bare, biased, finished = best_times(
        partial(product, out=out),
        partial(product, out=out, bias=bias),
        partial(product, out=out.view(np.float32), **full),
    )
    print(
        f"{np.dtype(dtype)} {m}x{n}x{k}: a bias costs {biased / bare - 1:.1%},",
        f"scales, bias and GELU {finished / bare - 1:.1%}",
    )


def mixed_speedup(m: int, n: int, k: int) -> None:
    a, b = normal(m, k), normal(k, n)
    wide, narrow = best_times(
        *(
            partial(ukrt.matmul, a, ukrt.Weights(b.astype(dtype), a_dtype=np.float32), threads=1)
            for dtype in (np.float32, bfloat16)
        )
    )
    print(f"float32 x bfloat16 {m}x{n}x{k}: {wide / narrow:.2f}x float32")


def main() -> None:
    shapes = SHAPES + [(int(m), int(n), int(k)) for m, n, k in (s.split("x") for s in sys.argv[1:])]
    print(f"mean {geometric_mean([qlinear_speedup(*shape) for shape in shapes]):.2f}x")
    for dtype in (np.float32, bfloat16, np.int8):
        for shape in [(197, 768, 768), (3136, 256, 64), (12544, 96, 16)]:
            epilogue_costs(*shape, dtype)
    for shape in [(64, 768, 768), (64, 4096, 4096), (512, 1536, 576), (1, 16384, 4096)]:
        mixed_speedup(*shape)


if __name__ == "__main__":
    main()
