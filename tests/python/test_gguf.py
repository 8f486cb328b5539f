import pickle

import numpy as np
import pytest
from gguf import (
    GGML_QUANT_SIZES,
    GGMLQuantizationType,
    GGUFEndian,
    GGUFReader,
    GGUFWriter,
    dequantize,
    quantize,
)
from ml_dtypes import bfloat16
from support import random

import ukrt

FORMATS = [
    "Q4_0",
    "Q8_0",
    "Q4_1",
    "Q5_0",
    "Q5_1",
    "Q4_K",
    "Q5_K",
    "Q6_K",
    "IQ4_NL",
    "IQ4_XS",
    "MXFP4",
]


def random_rows(kind, rows, depth):
    """Any bytes at all, so long as their weights are finite and not huge."""
    if kind.name in ("F32", "F16", "BF16"):
        return quantize(random((rows, depth), np.float32), kind)
    size, block_bytes = GGML_QUANT_SIZES[kind]
    blocks = random((2 * rows * depth // size, block_bytes), np.uint8)
    with np.errstate(all="ignore"):
        usable = (np.abs(dequantize(blocks, kind)) < 1e30).all(axis=1)
    return blocks[usable][: rows * depth // size].reshape(rows, -1)


def read_back(weights):
    """One-hot rows are quantised exactly."""
    return (np.eye(weights.shape[0], dtype=np.float32) @ weights).T


def assert_holds(weights, blocks, kind):
    want = dequantize(blocks, kind)
    sizes = np.abs(want).reshape(-1, 32).max(axis=1).repeat(32).reshape(want.shape)
    assert (np.abs(read_back(weights) - want) <= 1e-5 * sizes + 1e-40).all()


def tensor_in_file(path, data, kind, **options):
    writer = GGUFWriter(path, "llama", **options)
    writer.add_tensor("w", data, raw_dtype=kind)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    return GGUFReader(path).tensors[0]


@pytest.mark.parametrize("name", FORMATS)
def test_repacking_loses_nothing(name):
    kind = GGMLQuantizationType[name]
    blocks = random_rows(kind, 48, 512)
    for rows in (blocks, blocks[:21], np.asfortranarray(blocks[::-2])):
        weights = ukrt.Weights.from_ggml(rows, name.capitalize())
        assert_holds(weights, rows, kind)
        assert rows.tobytes() in pickle.dumps(weights)
        assert_holds(pickle.loads(pickle.dumps(weights)), rows, kind)
    assert ukrt.Weights.from_ggml(blocks, kind).nbytes <= 1.04 * blocks.nbytes


@pytest.mark.parametrize("name", [*FORMATS, "F32", "F16", "BF16"])
def test_a_tensor_says_its_own_type(name, tmp_path):
    kind = GGMLQuantizationType[name]
    experts = random_rows(kind, 3 * 5, 256).reshape(3, 5, -1)
    assert_holds(
        ukrt.Weights.from_ggml(tensor_in_file(tmp_path / "a", experts[0], kind)), experts[0], kind
    )
    tensor = tensor_in_file(tmp_path / "b", experts, kind)
    assert_holds(ukrt.Weights.from_ggml(tensor, expert=2), experts[2], kind)
    with pytest.raises(ValueError, match="expert="):
        ukrt.Weights.from_ggml(tensor)
    with pytest.raises(ValueError, match=f"but the tensor is {name.lower()}"):
        ukrt.Weights.from_ggml(tensor, "q2_k")


def test_big_endian_files(tmp_path):
    def big_endian(kind):
        rows = random_rows(kind, 5, 64)
        return tensor_in_file(
            tmp_path / kind.name, rows.copy(), kind, endianess=GGUFEndian.BIG
        ), rows

    tensor, rows = big_endian(GGMLQuantizationType.F16)
    np.testing.assert_array_equal(read_back(ukrt.Weights.from_ggml(tensor)), rows)
    with pytest.raises(ValueError, match="big-endian"):
        ukrt.Weights.from_ggml(big_endian(GGMLQuantizationType.Q4_0)[0])


@pytest.mark.parametrize("name", ["q4_0", "Q8_0"])
@pytest.mark.parametrize("dtype", [np.float32, bfloat16])
@pytest.mark.parametrize("rows", [1, 3, 21])
def test_gguf_blocks_match_their_dequantisation(name, dtype, rows):
    kind = GGMLQuantizationType[name.upper()]
    blocks = quantize(random((45, 160), np.float32), kind)
    exact = dequantize(blocks, kind).T.astype(float)
    weights = ukrt.Weights.from_ggml(blocks, name)
    assert weights.shape == (160, 45)
    a = random((rows, 160), dtype)
    steps = np.abs(a.astype(float)).reshape(rows, 5, 32).max(axis=2).repeat(32, axis=1) / 127
    result = ukrt.matmul(a, weights)
    assert (np.abs(result - a.astype(float) @ exact) <= 0.501 * steps @ np.abs(exact)).all()
    # One-hot rows are quantised exactly, so they read the weights back.
    np.testing.assert_allclose(ukrt.matmul(np.eye(160, dtype=dtype), weights), exact, rtol=1e-6)
    strided = ukrt.Weights.from_ggml(np.asfortranarray(blocks), name)
    np.testing.assert_array_equal(ukrt.matmul(a, strided), result)


@pytest.mark.parametrize("bad", [np.nan, np.inf])
def test_gguf_rows_stay_apart(bad):
    blocks = quantize(random((20, 64), np.float32), GGMLQuantizationType.Q4_0)
    a = random((9, 64), np.float32)
    a[2], a[5, 40] = 0, bad
    result = ukrt.matmul(a, ukrt.Weights.from_ggml(blocks, "q4_0"))
    assert (result[2] == 0).all()
    assert np.isnan(result[5]).all() and np.isfinite(np.delete(result, 5, axis=0)).all()


def test_gguf_scales_do_not_overflow_together():
    blocks = quantize(1e5 * np.eye(32, dtype=np.float32)[1:2], GGMLQuantizationType.Q8_0)
    a = 1e38 * np.eye(32, dtype=np.float32)[0]
    assert ukrt.matmul(a, ukrt.Weights.from_ggml(blocks, "q8_0")) == 0


def test_gguf_errors():
    with pytest.raises(ValueError, match="not a whole number of 18-byte q4_0 blocks"):
        ukrt.Weights.from_ggml(np.zeros((4, 34), np.uint8), "q4_0")
    with pytest.raises(ValueError, match=r"format must be one of .*, not q3_k \(Q3_K\)"):
        ukrt.Weights.from_ggml(np.zeros((4, 110), np.uint8), GGMLQuantizationType.Q3_K)
    with pytest.raises(TypeError, match="format must be"):
        ukrt.Weights.from_ggml(np.zeros((4, 18), np.uint8))
    with pytest.raises(TypeError, match="a must be float32 or bfloat16"):
        ukrt.matmul(
            np.zeros(32, np.int8), ukrt.Weights.from_ggml(np.zeros((4, 18), np.uint8), "q4_0")
        )
