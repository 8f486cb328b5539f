"""ukrt in a real program: pickles, other libraries' arrays, and the interpreter's exit."""

import copy
import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from gguf import GGMLQuantizationType, quantize
from support import PAIRS, DLPackOnly, random

import ukrt

A, B = np.ones((2, 3), np.float32), np.ones((3, 4), np.float32)


@pytest.mark.parametrize(("lhs", "rhs"), PAIRS)
@pytest.mark.parametrize("shape", [(53, 45), (200, 2), (0, 3)])
def test_weights_survive_pickling_and_copying(lhs, rhs, shape):
    a, b = random((5, shape[0]), lhs), random(shape, rhs)
    weights = ukrt.Weights(b, a_dtype=lhs)
    assert b.T.tobytes() in pickle.dumps(weights)
    copies = [pickle.loads(pickle.dumps(weights, protocol)) for protocol in (0, 2, 5)]
    for other in [*copies, copy.copy(weights), copy.deepcopy(weights)]:
        assert (other.shape, other.format) == (shape, weights.format)
        np.testing.assert_array_equal(ukrt.matmul(a, other), ukrt.matmul(a, weights))


@pytest.mark.parametrize("name", ["Q4_0", "Q8_0"])
def test_gguf_weights_pickle_as_their_blocks(name):
    blocks = quantize(random((45, 96), np.float32), GGMLQuantizationType[name])
    weights, a = ukrt.Weights.from_ggml(blocks, name), random((3, 96), np.float32)
    stored = pickle.dumps(weights)
    assert blocks.tobytes() in stored
    np.testing.assert_array_equal(ukrt.matmul(a, pickle.loads(stored)), ukrt.matmul(a, weights))


# As version 1 was first written. It must load in every later release.
VERSION_1 = (
    b"\x80\x03cukrt\nWeights\n)\x81(K\x01X\x04\x00\x00\x00int8X\x05\x00\x00\x00uint8"
    b"K\x03K\x02C\x06\x01\x04\x02\x05\x03\xfatb."
)


def test_pickles_of_version_1_load():
    got = ukrt.matmul(np.eye(2, dtype=np.uint8), pickle.loads(VERSION_1))
    assert got.tolist() == [[1, 2, 3], [4, 5, -6]]
    with pytest.raises(ValueError, match="later release"):
        pickle.loads(VERSION_1.replace(b"(K\x01", b"(K\x63"))


def uses_of(x):
    """Every place where a 3 x 3 array can be given."""
    plain, tiles = np.ones((3, 3), np.float32), np.ones((1, 1, 3, 3), np.float32)
    return [
        lambda: ukrt.matmul(x, plain),
        lambda: ukrt.matmul(plain, x),
        lambda: ukrt.matmul(plain, plain, bias=x[0]),
        lambda: ukrt.matmul(plain, plain, out=x),
        lambda: ukrt.Weights(x),
        lambda: ukrt.pack(x, (2, 2)),
        lambda: ukrt.unpack(tiles, (3, 3), out=x),
        lambda: ukrt.mmt4d(x[None, None], tiles),
        lambda: ukrt.fill(x, 0),
    ]


def test_masked_arrays_are_refused():
    for use in uses_of(np.ma.masked_equal(np.eye(3, dtype=np.float32), 0)):
        with pytest.raises(TypeError, match="masked array"):
            use()


def test_a_producers_refusal_stands():
    class Refuses(DLPackOnly):
        def __dlpack__(self, **options):
            raise BufferError("not this one")

    class Old(DLPackOnly):
        def __dlpack__(self, stream=None):
            return self.array.__dlpack__()

    with pytest.raises(TypeError, match=r"b cannot be exported.*not this one"):
        ukrt.matmul(A, Refuses(B))
    assert (ukrt.matmul(A, Old(B)) == 3).all()


def test_a_clamp_to_zero_is_meant():
    assert not ukrt.matmul(A, B, clamp=(0, 0)).any()
    assert not ukrt.matmul(A.astype(np.int8), B.astype(np.int8), clamp=(0, 0)).any()


def test_torch_gradients_and_negations_are_not_lost():
    torch = pytest.importorskip("torch")
    for use in uses_of(torch.ones(3, 3, requires_grad=True)):
        with pytest.raises(TypeError, match="detach"):
            use()
    for use in uses_of(torch.full((3, 3), 1j).conj().imag):
        with pytest.raises(ValueError, match="negation"):
            use()
    assert (ukrt.matmul(torch.ones(2, 3, requires_grad=True).detach(), B) == 3).all()


def test_torch_notices_a_write_through_out():
    torch = pytest.importorskip("torch")
    for write in (lambda t: ukrt.matmul(A, B, out=t), lambda t: ukrt.fill(t[0], 1)):
        saved = torch.ones(2, 4)
        loss = (torch.ones(2, 4, requires_grad=True) * saved).sum()
        write(saved)
        with pytest.raises(RuntimeError, match="inplace operation"):
            loss.backward()
        with torch.inference_mode():
            write(torch.ones(2, 4))


@pytest.mark.parametrize(
    "call",
    [
        "ukrt.matmul(x, x)",
        "ukrt.Weights(x)",
        "ukrt.pack(x, (8, 8))",
        "ukrt.fill(x, 1)",
        "ukrt.matmul(swapped, x[0])",
        "ukrt.matmul(x, x[:, :9], out=x[:, :9])",
        "ukrt.matmul(DLPackOnly(x[0]), DLPackOnly(x[0]))",
    ],
)
def test_a_daemon_thread_may_be_in_a_call_at_exit(call):
    program = f"""
import threading, time, numpy as np, ukrt
from support import DLPackOnly
x = np.zeros((300, 300), np.float32)
swapped = x.astype(">f4")
def work():
    while True:
        {call}
for _ in range(3):
    threading.Thread(target=work, daemon=True).start()
time.sleep(0.05)
"""
    run = subprocess.run(
        [sys.executable, "-c", program], capture_output=True, timeout=60, cwd=Path(__file__).parent
    )
    assert (run.returncode, run.stderr) == (0, b"")
