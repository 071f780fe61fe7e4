"""Training's progress: a bar on a terminal, and lines in a log file."""

import time
from typing import TextIO

from tqdm import tqdm


class Progress:
    def __init__(self, bar: tqdm, log: TextIO) -> None:
        self.bar = bar
        self.log = log
        self.started = time.perf_counter()

    def note(self, text: str) -> None:
        print(f"{time.perf_counter() - self.started:6.1f} s  {text}", file=self.log, flush=True)

    def stage(self, name: str) -> None:
        self.bar.set_description(name)
        self.note(name)

    def round(self, number: int, success: float) -> None:
        self.bar.set_postfix_str(f"success inside P {success:.0%}", refresh=False)
        self.bar.update(number - self.bar.n)
        self.note(f"round {number}: success inside P {success:.0%}")
