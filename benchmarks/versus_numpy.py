"""ukrt.matmul beside numpy.matmul in f32, on one thread, with a new result for each call."""

from functools import partial

import numpy as np
from threadpoolctl import threadpool_info, threadpool_limits
from timing import best_seconds

import ukrt

SHAPES = [(size, size, size) for size in (1, 8, 16, 32, 48, 64, 100, 256, 1024, 2048)]
SHAPES += [
    (128, 4096, 4096),
    (197, 768, 768),
    (1001, 333, 777),
    (1, 2048, 2048),
    (4, 2048, 2048),
    (2048, 1, 2048),
    (1, 300, 64),
    (16, 1000, 1000),
    (40, 40, 40),
    (150, 150, 150),
    (33, 70, 129),
]


def main() -> None:
    threadpool_limits(1)
    print("NumPy's BLAS kernels:", *(pool.get("architecture") for pool in threadpool_info()))
    print(f"{'M x N x K':16}{'ukrt':>12}{'NumPy':>12}  speed-up; with b transposed; with Weights")
    generator = np.random.default_rng(0)
    for m, n, k in SHAPES:
        a, b = (generator.standard_normal(shape, np.float32) for shape in ((m, k), (k, n)))
        transposed, weights = np.asfortranarray(b), ukrt.Weights(b)
        np.testing.assert_allclose(ukrt.matmul(a, b), a @ b, atol=1e-6 * k)
        ours, theirs, ours_transposed, theirs_transposed, packed = best_seconds(
            partial(lambda x, y: ukrt.matmul(x, y, threads=1), a, b),
            partial(lambda x, y: np.matmul(x, y), a, b),
            partial(lambda x, y: ukrt.matmul(x, y, threads=1), a, transposed),
            partial(lambda x, y: np.matmul(x, y), a, transposed),
            partial(lambda x, y: ukrt.matmul(x, y, threads=1), a, weights),
        )
        ratios = theirs / ours, theirs_transposed / ours_transposed, theirs / packed
        print(f"{f'{m}x{n}x{k}':16}{ours * 1e6:9.2f} us{theirs * 1e6:9.2f} us", end="")
        print(*(f"{ratio:8.2f}x" for ratio in ratios))


if __name__ == "__main__":
    main()
