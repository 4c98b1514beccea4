"""What a call on a local cluster costs when its tasks do nothing."""

import time
from statistics import median

from gq_dist.runtime.cluster import connect


def main() -> None:
    with connect(workers=2, dashboard=False) as executor:
        for tasks in 1, 2, 8, 200:
            seconds = []
            for _ in range(11):
                start = time.perf_counter()
                executor.reduce(
                    "power", pow, range(tasks), 2, combine=sum, on_done=lambda item: None
                )
                seconds.append(time.perf_counter() - start)
            print(f"{tasks} task(s): {1000 * median(seconds):.0f} ms")


if __name__ == "__main__":
    main()
