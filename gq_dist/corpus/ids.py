"""Counting blank and repeated ids, in memory that does not grow with their number."""

from collections.abc import Iterable
from contextlib import ExitStack
from tempfile import TemporaryFile

import numpy as np

from gq_dist.graphs.table import Texts

_IDS_IN_A_BUCKET = 1 << 21
_MOST_BUCKETS = 256


def blank_and_repeated(blocks: Iterable[Texts], count: int) -> tuple[int, int]:
    """Ids are compared by 64-bit hashes, which are spread over temporary files."""
    blank = repeated = 0
    with ExitStack() as stack:
        wanted = min(1 + count // _IDS_IN_A_BUCKET, _MOST_BUCKETS)
        buckets = [stack.enter_context(TemporaryFile()) for _ in range(wanted)]
        for ids in blocks:
            hashes = np.fromiter(map(hash, filter(None, ids)), np.int64)
            blank += len(ids) - len(hashes)
            homes = hashes % wanted
            for number, bucket in enumerate(buckets):
                bucket.write(hashes[homes == number].tobytes())
        for bucket in buckets:
            bucket.seek(0)
            hashes = np.sort(np.frombuffer(bucket.read(), np.int64))
            repeated += int(np.count_nonzero(hashes[1:] == hashes[:-1]))
    return blank, repeated
