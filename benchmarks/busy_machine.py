"""What ukrt's threads cost with one process for each core, and what they burn after a call."""

import multiprocessing
import os
import time
from concurrent.futures import ProcessPoolExecutor
from statistics import mean

import numpy as np

import ukrt

SECONDS = 1.0


def mean_seconds(size: int, threads: int | None, start: float) -> float:
    """The mean and not the best, since what a busy machine costs is in the slow calls."""
    a, out = np.ones((size, size), np.float32), np.empty((size, size), np.float32)
    time.sleep(max(0, start - time.time()))
    calls, begin = 0, time.perf_counter()
    while (spent := time.perf_counter() - begin) < SECONDS:
        ukrt.matmul(a, a, out=out, threads=threads)
        calls += 1
    return spent / calls


def burnt_after_a_call() -> float:
    a = np.ones((512, 512), np.float32)
    ukrt.matmul(a, a)
    before = time.process_time()
    time.sleep(0.1)
    return time.process_time() - before


def main() -> None:
    os.environ["OPENBLAS_NUM_THREADS"] = "1"  # or NumPy's own threads would spin in the children
    cores = len(os.sched_getaffinity(0))
    with ProcessPoolExecutor(cores, multiprocessing.get_context("spawn")) as pool:
        for processes in (cores, 1):
            for size in (128, 256, 1024):
                times = []
                for threads in (1, None):
                    start = time.time() + 0.5
                    runs = [
                        pool.submit(mean_seconds, size, threads, start) for _ in range(processes)
                    ]
                    times.append(1e6 * mean(run.result() for run in runs))
                print(
                    f"{processes} processes, {size} cubed: {times[0]:.1f} us on one thread, "
                    f"{times[1]:.1f} by default ({times[1] / times[0]:.2f}x)"
                )
        print(f"CPU time after a call: {1e3 * pool.submit(burnt_after_a_call).result():.2f} ms")


if __name__ == "__main__":
    main()
