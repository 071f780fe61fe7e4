"""Shares tensor work among the cores.

torch's own threads split every operation and spin while they wait for each other. That gains nothing on tensors as
small as ours, and makes two jobs on the same cores thirty times slower. So torch gets one thread, and whole shards of
a batch go to ours. Shards do not depend on the number of cores, and so neither do results.
"""

import ctypes
import math
import platform
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from itertools import pairwise
from typing import NamedTuple, TypeVar

import torch

Item = TypeVar("Item")
Result = TypeVar("Result")

MOST_CORES = 8
M_TRIM_THRESHOLD = -1  # glibc's settings
M_MMAP_THRESHOLD = -3


class Team(NamedTuple):
    cores: int
    pool: ThreadPoolExecutor


_team: ContextVar[Team | None] = ContextVar("team", default=None)


def cores() -> int:
    """How many cores may be used: as many as torch would, which OMP_NUM_THREADS sets."""
    team = _team.get()
    return min(torch.get_num_threads(), MOST_CORES) if team is None else team.cores


@contextmanager
def own_threads() -> Iterator[None]:
    """Take the cores from torch and give them to `shared`, for a block or a decorated function."""
    threads = torch.get_num_threads()
    _keep_freed_memory()
    with ThreadPoolExecutor(cores(), initializer=work_alone) as pool:
        token = _team.set(Team(cores(), pool))
        torch.set_num_threads(1)
        try:
            yield
        finally:
            torch.set_num_threads(threads)
            _team.reset(token)


@cache
def _keep_freed_memory() -> None:
    """glibc hands large freed blocks back at once, and a third of a decision then goes on faulting them in again."""
    library, _ = platform.libc_ver()
    if library == "glibc":
        ctypes.CDLL(None).mallopt(M_TRIM_THRESHOLD, 2**27)
        ctypes.CDLL(None).mallopt(M_MMAP_THRESHOLD, 2**24)


def work_alone() -> None:
    """Keep this thread or forked process to one core."""
    _team.set(None)
    torch.get_num_threads()  # torch sets a new thread up on first use, which would undo the next line
    torch.set_num_threads(1)


def shards(count: int, most: float) -> list[slice]:
    """Equal slices of `count` items, none larger than `most` unless it holds one: one, or an even number."""
    most = max(most, 1)
    parts = 1 if count <= most else min(2 * math.ceil(count / most / 2), count)
    return [slice(*ends) for ends in pairwise(count * part // parts for part in range(parts + 1))]


def shared(job: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    """`job` for each item, in order. Under `own_threads` they run side by side, in the caller's autograd mode."""
    team = _team.get()
    if team is None or (count := min(team.cores, len(items))) < 2:
        return [job(item) for item in items]
    inference = torch.is_inference_mode_enabled()
    gradients = torch.is_grad_enabled()

    def share(first: int) -> list[Result]:
        with torch.inference_mode(inference), torch.set_grad_enabled(gradients):
            return [job(item) for item in items[first::count]]

    others = [team.pool.submit(share, first) for first in range(1, count)]
    results = [share(0), *(each.result() for each in others)]
    return [results[index % count][index // count] for index in range(len(items))]
