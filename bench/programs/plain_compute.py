"""The CPU-heavy work, shared out among plain processes. Prints its seconds, then how many calls were made."""

import sys
import time


def compute(_call: object = None) -> int:
    return sum(number * number for number in range(20_000))


def main() -> None:
    # The import is here because the bolts import this file too, and they do not need multiprocessing.
    from multiprocessing import Pool

    calls, processes = map(int, sys.argv[1:])
    with Pool(processes) as pool:
        started = time.perf_counter()
        results = pool.map(compute, range(calls), chunksize=20)
        print(time.perf_counter() - started, len(results), sep="\n")


if __name__ == "__main__":
    main()
