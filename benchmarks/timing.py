"""Times several contenders in turn, so that a change in the machine's speed touches them alike."""

import time
import timeit
from collections.abc import Callable


def best_seconds(*contenders: Callable[[], object], budget: float = 0.5) -> list[float]:
    counts = [max(1, int(1e-3 / timeit.timeit(each, number=2))) for each in contenders]
    best = [float("inf")] * len(contenders)
    end, rounds = time.perf_counter() + budget, 0
    while (rounds := rounds + 1) <= 3 or time.perf_counter() < end:
        for i, contender in enumerate(contenders):
            if best[i] < 0.02:  # the one before has had the caches
                timeit.timeit(contender, number=6 if best[i] < 0.002 else 2)
            best[i] = min(best[i], timeit.timeit(contender, number=counts[i]) / counts[i])
    return best
