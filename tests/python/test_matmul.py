import concurrent.futures
import multiprocessing

import numpy as np
import pytest
from ml_dtypes import bfloat16
from numpy.lib.stride_tricks import as_strided
from support import PAIRS, VIEWS, DLPackOnly, assert_product, random

import ukrt


@pytest.mark.parametrize(("lhs", "rhs"), PAIRS)
@pytest.mark.parametrize("view", VIEWS)
def test_every_type_and_view(lhs, rhs, view):
    a, b = VIEWS[view](random((37, 53), lhs)), VIEWS[view](random((53, 45), rhs))
    result = ukrt.matmul(a, b)
    assert_product(result, a, b)
    assert_product(ukrt.matmul(a, ukrt.Weights(b, a_dtype=lhs)), a, b)
    if view != "broadcast":
        out = VIEWS[view](np.zeros_like(result))
        assert ukrt.matmul(a, b, out=out) is out
        np.testing.assert_array_equal(out, result)


@pytest.mark.parametrize(
    ("a_shape", "b_shape"),
    [
        ((5,), (5,)),
        ((5,), (5, 3)),
        ((4, 5), (5,)),
        ((5,), (2, 5, 3)),
        ((2, 4, 5), (5,)),
        ((2, 3, 4, 5), (5, 6)),
        ((2, 1, 4, 5), (3, 5, 6)),
        ((4, 5), (2, 3, 5, 6)),
        ((3, 1, 5), (1, 5, 6)),
        ((0, 4, 5), (5, 6)),
        ((0, 2, 4, 5), (2, 5, 6)),
        ((0, 5), (5, 6)),
        ((4, 0), (0, 6)),
    ],
)
def test_numpy_shape_rules(a_shape, b_shape):
    a, b = random(a_shape, np.float32), random(b_shape, np.float32)
    assert type(ukrt.matmul(a, b)) is type(a @ b)
    assert_product(ukrt.matmul(a, b), a, b)


@pytest.mark.parametrize("dtype", [np.float16, bfloat16])
def test_half_outputs_round_once(dtype):
    a, b, bias = random((9, 700), dtype), random((700, 21), dtype), random(21, dtype)
    for options in ({}, {"bias": bias}):
        wide = ukrt.matmul(a, b, **options)
        np.testing.assert_array_equal(
            ukrt.matmul(a, b, out_dtype=dtype, **options), wide.astype(dtype)
        )


@pytest.mark.parametrize("dtype", [np.float32, np.int8])
def test_bias_and_clamp(dtype):
    a, b = random((9, 20), dtype), random((20, 21), dtype)
    bias = list(range(-10, 11))
    plain = ukrt.matmul(a, b)
    plain += np.array(bias, plain.dtype)
    np.testing.assert_array_equal(ukrt.matmul(a, b, bias=bias, clamp=(0, None)), plain.clip(0))
    np.testing.assert_array_equal(ukrt.matmul(a, b, bias=bias, clamp=[-2, 3]), plain.clip(-2, 3))


def test_clamp_keeps_nan():
    a = np.array([[np.nan], [9]], np.float32)
    result = ukrt.matmul(a, np.ones((1, 17), np.float32), clamp=(0, 1))
    assert np.isnan(result[0]).all() and (result[1] == 1).all()


@pytest.mark.parametrize("shared", ["a", "b", "bias"])
def test_out_may_overlap_an_input(shared):
    inputs = {name: random((70, 70), np.float32) for name in ("a", "b", "bias")}
    want = ukrt.matmul(inputs["a"], inputs["b"], bias=inputs["bias"][3])
    got = ukrt.matmul(inputs["a"], inputs["b"], bias=inputs["bias"][3], out=inputs[shared][::-1])
    np.testing.assert_array_equal(got, want)


def test_dlpack_tensors_are_used_in_place():
    a, b = random((6, 14), np.float32)[:, ::2], random((9, 7), np.float32).T
    out = np.zeros((6, 9), np.float32)
    tensor = DLPackOnly(out)
    assert ukrt.matmul(DLPackOnly(a), DLPackOnly(b), out=tensor) is tensor
    assert_product(out, a, b)


def large_product(threads=2):
    values = np.random.default_rng(0).standard_normal((300, 300), np.float32)
    return ukrt.matmul(values, values, threads=threads).tobytes()


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_threads_callers_and_children_agree():
    want = large_product(1)
    with concurrent.futures.ThreadPoolExecutor(4) as pool:
        assert set(pool.map(large_product, [2, 3, 7, None] * 3)) == {want}
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(large_product).get(60) == want


A, B = np.ones((2, 3), np.float32), np.ones((3, 4), np.float32)
INTS = {"a": A.astype(np.int8), "b": B.astype(np.int8)}


@pytest.mark.parametrize(
    ("change", "error", "message"),
    [
        ({"a": A.astype(float)}, TypeError, "a has dtype float64"),
        ({"a": A.tolist()}, TypeError, "a must be a NumPy array"),
        ({"b": None}, TypeError, "b must be a NumPy array"),
        ({"a": A.astype(np.float16)}, TypeError, "a and b are float16 and float32"),
        ({"a": np.array(1, np.float32)}, ValueError, "a must have at least one"),
        ({"b": B.T}, ValueError, r"a has shape \(2, 3\) and b has shape \(4, 3\)"),
        ({"a": np.stack([A] * 2), "b": np.stack([B] * 3)}, ValueError, "do not broadcast"),
        ({"bias": [1, 2]}, ValueError, r"bias has shape \(2,\)"),
        ({**INTS, "bias": [0.5] * 4}, TypeError, "bias has dtype float64"),
        ({**INTS, "bias": [2**40] * 4}, ValueError, "bias is out of range"),
        ({"bias": [1, [2], 3, 4]}, ValueError, "bias is not an array"),
        (
            {
                "a": np.ones((2, 3, 2, 3), np.float32),
                "out": as_strided(np.ones(99, np.float32), (2, 3, 2, 4), (0, 32, 16, 4)),
            },
            ValueError,
            "out has strides",
        ),
        ({"clamp": 3}, TypeError, "clamp must be"),
        ({"clamp": (2, 1)}, ValueError, "clamp's bounds"),
        ({"out": np.ones((2, 5), np.float32)}, ValueError, r"out has shape \(2, 5\)"),
        ({"out": np.ones((2, 4), np.int32)}, TypeError, "out is int32"),
        ({"out": np.broadcast_to(np.float32(1), (2, 4))}, ValueError, "out is read-only"),
        ({"b_zero_point": 1}, TypeError, "b_zero_point is for integer inputs"),
        ({"out_dtype": "no"}, TypeError, "out_dtype is not a NumPy or PyTorch dtype"),
        ({"threads": 0}, ValueError, "threads must be"),
    ],
)
def test_errors_name_the_argument(change, error, message):
    with pytest.raises(error, match=message):
        ukrt.matmul(**{"a": A, "b": B, **change})
