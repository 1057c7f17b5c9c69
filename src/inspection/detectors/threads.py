"""Share the cores between PyTorch and the other libraries while teaching."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

import torch


@contextmanager
def torch_on_one_thread() -> Iterator[None]:
    """PyTorch's workers spin while they wait, which starves every other pool of threads.

    Teaching has many small jobs, so it runs those side by side instead.
    """
    before = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(before)
