"""Starts and ends the nodes of a cell where there is no `ros2 launch`."""

from __future__ import annotations

import fcntl
import os
import signal
import subprocess
import sys
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from inspection.wire.graph import Process

EXIT_S = 8.0

_STDERR = 2
_SHARED_MEMORY = Path("/dev/shm")


class Nodes:
    """The child processes, by node name. Each inherits `claim`, a file descriptor."""

    def __init__(self, claim: int, log_level: str) -> None:
        self.children: dict[str, subprocess.Popen[bytes]] = {}
        self._claim = claim
        self._log_level = log_level
        self._locks: dict[str, set[Path]] = {}

    def start(self, process: Process) -> None:
        """Whatever the node prints goes to standard error."""
        logging = ["--log-level", self._log_level, "--disable-external-lib-logs"]
        self.children[process.name] = subprocess.Popen(
            [sys.executable, "-m", process.module, *process.arguments, *logging],
            env={**os.environ, **process.environment, "PYTHONSAFEPATH": "1"},
            stdin=subprocess.DEVNULL,
            stdout=_STDERR,
            pass_fds=[self._claim],
            # Out of the terminal's group, nodes end in our order on Ctrl-C. Still in our session,
            # a frozen one is woken and hung up by the kernel if we are killed.
            preexec_fn=os.setpgrp,
        )

    def deaths(self) -> list[str]:
        """A sentence for each node that has exited."""
        return [
            f"the {name} node "
            + (f"exited with status {code}" if code >= 0 else f"died: {signal.strsignal(-code)}")
            for name, child in self.children.items()
            if (code := child.poll()) is not None
        ]

    def note_shared_memory(self) -> None:
        """Remember which shared memory is whose, to remove that of a node that gets killed."""
        for name, child in self.children.items():
            with suppress(OSError):
                for descriptor in Path(f"/proc/{child.pid}/fd").iterdir():
                    target = descriptor.readlink()
                    if target.parent == _SHARED_MEMORY and target.match("fast*_el"):
                        self._locks.setdefault(name, set()).add(target)

    def end(self, names: Iterable[str]) -> None:
        """Ask these nodes to exit, and kill any that has not after `EXIT_S`."""
        self.note_shared_memory()
        chosen = {name: self.children.pop(name) for name in list(names) if name in self.children}
        for child in chosen.values():
            child.terminate()
            child.send_signal(signal.SIGCONT)
        limit_s = time.monotonic() + EXIT_S
        for name, child in chosen.items():
            with suppress(subprocess.TimeoutExpired):
                child.wait(max(0.0, limit_s - time.monotonic()))
            child.kill()
            if child.wait():
                for lock in self._locks.get(name, ()):
                    _remove_segment(lock)


def _remove_segment(lock: Path) -> None:
    """As `fastdds shm clean` does: a segment whose lock file nobody holds has no owner."""
    with suppress(OSError), lock.open("rb") as file:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        segment = lock.name.removesuffix("_el")
        for name in (segment, f"sem.{segment}_mutex", lock.name):
            lock.with_name(name).unlink(missing_ok=True)
