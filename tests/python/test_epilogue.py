import math
import warnings

import numpy as np
import pytest
from ml_dtypes import bfloat16
from onnx import helper
from onnx.backend.test.case.node import collect_testcases
from support import VIEWS, random

import ukrt

ACTIVATIONS = {
    None: lambda x: x,
    "relu": lambda x: np.maximum(x, 0),
    "GELU": lambda x: x * np.vectorize(math.erfc)(-x / math.sqrt(2)) / 2,
    "gelu_tanh": lambda x: x * (1 + np.tanh(math.sqrt(2 / math.pi) * (x + 0.044715 * x**3))) / 2,
    "silu": lambda x: x / (1 + np.exp(-x)),
}


@pytest.mark.parametrize("activation", ACTIVATIONS)
@pytest.mark.parametrize("view", VIEWS)
def test_dynamic_quantisation(activation, view):
    a, b = random((2, 19, 70), np.uint8), random((70, 33), np.int8)
    zero, rows = random((2, 19, 1), np.uint8), abs(random((2, 19), np.float32))
    scale = VIEWS[view](random(33, np.float64) * 1e-5)
    bias = VIEWS[view](random(33, np.float32))
    want = ACTIVATIONS[activation]((a - zero.astype(int)) @ b * scale * rows[..., None] + bias)
    for weights in (b, ukrt.Weights(b, a_dtype=np.uint8)):
        got = ukrt.matmul(
            a,
            weights,
            a_zero_point=zero,
            row_scale=rows,
            scale=scale,
            bias=bias,
            activation=activation,
        )
        assert got.dtype == np.float32
        np.testing.assert_allclose(got, want, rtol=1e-5, atol=1e-5)


@pytest.mark.parametrize("m", [1, 5])
@pytest.mark.parametrize("leading", [(), (1, 1, 1), (4,), (3, 1), (2, 1, 4), (2, 3, 4)])
def test_terms_broadcast_against_the_result(m, leading):
    a, b = random((2, 3, 4, m, 9), np.int8), random((2, 1, 4, 9, 6), np.int8)
    a_zero, b_zero = random((*leading, m, 1), np.int8), random((*leading, 1, 6), np.int8)
    got = ukrt.matmul(a, b, a_zero_point=a_zero, b_zero_point=b_zero)
    np.testing.assert_array_equal(got, (a - a_zero.astype(int)) @ (b - b_zero.astype(int)))


def test_an_integer_bias_is_scaled_and_a_float_bias_is_not():
    a = np.ones((1, 1), np.int8)
    assert ukrt.matmul(a, a, scale=0.5, bias=[3]) == 2
    assert ukrt.matmul(a, a, scale=0.5, bias=[3.0]) == 3.5


@pytest.mark.parametrize("dtype", [np.float32, np.float16, bfloat16])
def test_accumulate_comes_after_the_scale(dtype):
    out = np.full((3, 4), 5, dtype)
    ukrt.matmul(
        np.ones((3, 6), np.float32), np.ones((6, 4), bfloat16), scale=2, accumulate=True, out=out
    )
    np.testing.assert_array_equal(out, 17)


def test_query_heads_share_a_key_head():
    queries, keys = random((2, 3, 4, 5, 16), np.float32), random((2, 3, 1, 40, 16), np.float32)
    got = ukrt.matmul(queries, keys.mT, scale=0.25)
    np.testing.assert_allclose(got, queries @ keys.mT / 4, atol=1e-5)


def test_long_sums_stay_accurate():
    x = np.random.default_rng(0).random((1_000_000, 16), np.float32)
    np.testing.assert_allclose(ukrt.matmul(x.T, x), x.T.astype(float) @ x, rtol=5e-6)
    ones = np.ones(20_000_000, np.float32)
    assert ukrt.matmul(ones, ones) == len(ones)
    assert (
        ukrt.matmul(ones[None], np.broadcast_to(np.float32(1), (len(ones), 2))) == len(ones)
    ).all()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"scale": [1, 2]}, "scale has shape"),
        ({"scale": np.ones((4, 1))}, "scale has shape"),
        ({"row_scale": np.ones((1, 3))}, "row_scale has shape"),
        ({"a_zero_point": 1.5}, "a_zero_point has dtype float64"),
        ({"activation": "tanh"}, "activation must be"),
        ({"out_zero_point": 3}, "out_zero_point needs an out_dtype"),
        ({"out_zero_point": 128, "out_dtype": np.int8}, "out_zero_point is out of range"),
        ({"out_scale": 0, "out_dtype": np.int8}, "out_scale must be positive"),
        ({"out_dtype": np.int16}, "out_dtype is int16"),
        ({"accumulate": True}, "accumulate needs an out"),
        ({"accumulate": True, "out": np.zeros((4, 3), np.int8)}, "accumulate cannot add"),
    ],
)
def test_errors_name_the_keyword(options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        ukrt.matmul(random((4, 5), np.int8), random((5, 3), np.int8), **options)


def signed(b, zero_point):
    """Unsigned weights are int8 ones with another zero point."""
    if b.dtype == np.int8:
        return b, zero_point
    return (b ^ 0x80).view(np.int8), zero_point.astype(int) - 128


def matmul_integer(a, b, a_zero, b_zero):
    b, b_zero = signed(b, b_zero)
    return ukrt.matmul(a, b, a_zero_point=a_zero, b_zero_point=b_zero)


def qlinear_matmul(a, a_scale, a_zero, b, b_scale, b_zero, out_scale, out_zero):
    b, b_zero = signed(b, b_zero)
    return ukrt.matmul(
        a,
        b,
        row_scale=a_scale,
        scale=b_scale,
        out_scale=out_scale,
        a_zero_point=a_zero,
        b_zero_point=b_zero,
        out_zero_point=out_zero,
    )


def gemm(a, b, c=0, *, alpha=1, beta=1, transA=0, transB=0):
    a, b = a.mT if transA else a, b.T if transB else b
    out = np.full((*a.shape[:-1], b.shape[1]), beta * c, np.float32)
    return ukrt.matmul(a, b, scale=alpha, accumulate=True, out=out)


def test_onnx_node_tests():
    operators = {"MatMulInteger": matmul_integer, "QLinearMatMul": qlinear_matmul, "Gemm": gemm}
    with warnings.catch_warnings(action="ignore"):
        cases = collect_testcases(None)
    seen = set()
    for case in cases:
        node, *others = case.model.graph.node
        if others or node.op_type not in operators:
            continue
        seen.add(node.op_type)
        attributes = {a.name: helper.get_attribute_value(a) for a in node.attribute}
        for inputs, (want,) in case.data_sets:
            got = operators[node.op_type](*inputs, **attributes)
            np.testing.assert_allclose(got, want, rtol=1e-6, err_msg=case.name, strict=True)
    assert seen == set(operators)
