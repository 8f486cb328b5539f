import numpy as np
from ml_dtypes import bfloat16

PAIRS = [
    (np.float32, np.float32),
    (np.float16, np.float16),
    (bfloat16, bfloat16),
    (np.float32, np.float16),
    (np.float32, bfloat16),
    (np.int8, np.int8),
    (np.uint8, np.int8),
    (np.int16, np.int16),
    (np.int16, np.int8),
]
GENERATOR = np.random.default_rng(1)


def random(shape, dtype):
    if np.dtype(dtype).kind not in "iu":
        return GENERATOR.standard_normal(shape).astype(dtype)
    return GENERATOR.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, shape, dtype, True)


def misaligned(array):
    moved = np.zeros(array.nbytes + 1, np.uint8)[1:].view(array.dtype).reshape(array.shape)
    moved[...] = array
    return moved


def byte_swapped(array):
    # ml_dtypes has no big-endian form.
    return array if array.dtype == bfloat16 else array.astype(array.dtype.newbyteorder())


VIEWS = {
    "contiguous": lambda array: array,
    "column-major": np.asfortranarray,
    "reversed": lambda array: np.flip(np.flip(array).copy()),
    "stepped": lambda array: array.repeat(3, axis=-1)[..., ::3],
    "broadcast": lambda array: np.broadcast_to(array[:1], array.shape),
    "misaligned": misaligned,
    "byte-swapped": byte_swapped,
}


class DLPackOnly:
    def __init__(self, array):
        self.array = array

    def __dlpack__(self, **options):
        return self.array.__dlpack__(**options)

    def __dlpack_device__(self):
        return self.array.__dlpack_device__()


def assert_product(result, a, b, old=0):
    """Integers are exact modulo 2^32, and floats are within the contract's bound."""
    if a.dtype.kind in "iu":
        want = (a.astype(np.int64) @ b.astype(np.int64) + old).astype(np.int32)
        np.testing.assert_array_equal(result, want, strict=True)
        return
    a, b = a.astype(float), b.astype(float)
    bound = (a.shape[-1] + 1) * 2.0**-23 * (np.abs(a) @ np.abs(b) + np.abs(old))
    assert result.dtype == np.float32 and result.shape == bound.shape
    assert (np.abs(result - (a @ b + old)) <= bound).all()
