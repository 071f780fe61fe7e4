"""A progress bar for long recordings."""

import importlib.util
from collections.abc import Iterable
from typing import TypeVar

Item = TypeVar("Item")

SHOWN_AFTER = 0.5  # seconds


def with_progress(items: Iterable[Item], total: int, label: str, unit: str) -> Iterable[Item]:
    """The bar shows on a terminal. An export must run without tqdm, and then has no bar."""
    if importlib.util.find_spec("tqdm") is None:
        return items
    from tqdm import tqdm

    return tqdm(items, label, total, unit=unit, unit_scale=True, delay=SHOWN_AFTER, leave=False, disable=None)
