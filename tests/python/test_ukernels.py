import numpy as np
import pytest
from ml_dtypes import bfloat16
from support import PAIRS, VIEWS, assert_product, random

import ukrt


@pytest.mark.parametrize(("lhs", "rhs"), PAIRS)
@pytest.mark.parametrize("view", VIEWS)
def test_pack_mmt4d_unpack(lhs, rhs, view):
    a, b = VIEWS[view](random((37, 53), lhs)), VIEWS[view](random((53, 45), rhs))
    m0, n0, k0 = ukrt.best_tile(lhs, 37, 45, 53, rhs_dtype=rhs)
    packed_a = ukrt.pack(a, (m0, k0))
    packed_b = ukrt.pack(b, (k0, n0), transpose_inner=True, transpose_outer=True)
    if view != "broadcast":
        packed_a, packed_b = VIEWS[view](packed_a), VIEWS[view](packed_b)
    assert_product(ukrt.unpack(ukrt.mmt4d(packed_a, packed_b), (37, 45)), a, b)


def test_pack_pads_and_transposes():
    matrix = random((5, 7), bfloat16)
    padded = np.full((6, 8), 1.5, bfloat16)
    padded[:5, :7] = matrix
    tiles = ukrt.pack(matrix, (3, 4), padding=1.5, transpose_inner=True)
    np.testing.assert_array_equal(tiles, padded.reshape(2, 3, 2, 4).transpose(0, 2, 3, 1))
    np.testing.assert_array_equal(ukrt.unpack(tiles, (5, 7), transpose_inner=True), matrix)


def test_mmt4d_accumulates_onto_its_own_input():
    lhs, rhs = random((1, 1, 8, 8), np.float32), random((1, 1, 8, 8), np.float32)
    old = lhs[0, 0].copy()
    ukrt.mmt4d(lhs, rhs, out=lhs, accumulate=True)
    assert_product(lhs[0, 0], old, rhs[0, 0].T, old)


@pytest.mark.parametrize("dtype", [np.float32, bfloat16, np.int8])
@pytest.mark.parametrize("window", [np.s_[...], np.s_[1:, ::-1, ::2, 1:, ::2, 1:], np.s_[:0]])
def test_fill_changes_only_the_view(dtype, window):
    got = np.zeros((3, 2, 4, 3, 4, 5), dtype)
    want = got.copy()
    want[window] = -3
    ukrt.fill(got[window], -3)
    np.testing.assert_array_equal(got, want)


def test_errors_name_the_argument():
    tiles = np.zeros((1, 2, 3, 4), np.int8)
    for message, call in {
        "matrix must have 2 dimensions": lambda: ukrt.pack(tiles, (1, 1)),
        "tile has a tile of": lambda: ukrt.pack(tiles[0, 0], (0, 1)),
        "padding is out of range": lambda: ukrt.pack(tiles[0, 0], (2, 2), padding=300),
        r"shape \(4, 8\) does not fit": lambda: ukrt.unpack(tiles, (4, 8)),
        "whose K or K0 differ": lambda: ukrt.mmt4d(tiles, tiles[:, :1]),
        "out must be given": lambda: ukrt.mmt4d(tiles, tiles, accumulate=True),
        "value must have 0 dimensions": lambda: ukrt.fill(tiles, [1, 2]),
    }.items():
        with pytest.raises(ValueError, match=message):
            call()
