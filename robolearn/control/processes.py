"""Spreads PyBullet work over the cores. It holds the interpreter lock, so it needs processes."""

import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from multiprocessing.reduction import ForkingPickler
from typing import TypeVar, cast

import torch

from robolearn.control.cores import cores, work_alone

Result = TypeVar("Result")

_job: Callable[[int], object]


def spread(job: Callable[[int], Result], indices: Sequence[int]) -> Iterator[Result]:
    """`job` for each index, in order, with one process for each core.

    Workers are forked, so they start at once and inherit the job. Only Linux forks safely; elsewhere this is a loop.
    """
    workers = min(cores(), len(indices))
    if workers < 2 or sys.platform != "linux":
        yield from map(job, indices)
        return
    pool = ProcessPoolExecutor(workers, multiprocessing.get_context("fork"), _start_worker, (job,))
    try:
        yield from cast(Iterator[Result], pool.map(_run_job, indices))
    finally:
        pool.shutdown(cancel_futures=True)


def _start_worker(job: Callable[[int], object]) -> None:
    global _job
    _job = job
    work_alone()  # the parent's threads do not survive a fork
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent answers Ctrl-C
    # Results go through the pipe. torch's default, shared memory, takes a file descriptor for every tensor.
    ForkingPickler.register(torch.Tensor, lambda tensor: (torch.from_numpy, (tensor.numpy(),)))
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent is not None
    parent.join()
    os._exit(1)


def _run_job(index: int) -> object:
    return _job(index)
