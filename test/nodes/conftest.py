"""Runs `inspection cell` as a user would, each run in a namespace of its own."""

import json
import subprocess
import sys
import time
import uuid
from contextlib import suppress
from pathlib import Path

import psutil
import pytest
import yaml

PATIENCE_S = 120


def wait_until(condition, pause=lambda: time.sleep(0.05)):
    limit = time.monotonic() + PATIENCE_S
    while not (found := condition()):
        assert time.monotonic() < limit, "it never happened"
        pause()
    return found


class RunningCell:
    wait_until = staticmethod(wait_until)

    def __init__(self, folder, arguments, settings):
        self.namespace = f"test_{uuid.uuid4().hex}"
        config, self._out, self._err = (folder / f"{self.namespace}.{end}" for end in "coe")
        config.write_text(yaml.safe_dump({"namespace": self.namespace} | settings))
        command = ["-m", "inspection", "cell", "--json", "--config", config, *arguments]
        with self._out.open("w") as out, self._err.open("w") as err:
            self.process = subprocess.Popen(
                [sys.executable, *map(str, command)], stdout=out, stderr=err
            )
        self.children, self.shared_memory = set(), set()

    @property
    def verdicts(self):
        return [json.loads(line) for line in self._out.read_text().split("\n")[:-1]]

    @property
    def log(self):
        return self._err.read_text()

    def look(self):
        """Note the nodes, and the shared-memory segments that they own."""
        with suppress(psutil.Error):
            self.children |= set(psutil.Process(self.process.pid).children())
            for child in self.children:
                locks = (file.path for file in child.open_files() if file.path.endswith("_el"))
                self.shared_memory |= {Path(lock[:-3]) for lock in locks if "_port" not in lock}

    def node(self, name):
        def find():
            self.look()
            return [c for c in self.children if f"inspection.nodes.{name}" in c.cmdline()]

        return wait_until(find)[0]

    def wait_for(self, count):
        wait_until(lambda: len(self.verdicts) >= count or self.process.poll() is not None)
        assert len(self.verdicts) >= count, self.log
        self.look()

    def end(self):
        """The exit status, once nothing is left behind."""
        wait_until(lambda: self.look() or self.process.poll() is not None)
        wait_until(lambda: not any(map(_alive, self.children)))
        assert not [path for path in self.shared_memory if path.exists()]
        assert "Traceback" not in self.log, self.log
        return self.process.returncode


def _alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE


@pytest.fixture
def start_cell(tmp_path, monkeypatch):
    monkeypatch.setenv("INSPECTION_WORKSPACE", str(tmp_path / "workspace"))
    monkeypatch.delenv("ROS_STATIC_PEERS", raising=False)
    cells = []

    def start(*arguments, **settings):
        cells.append(RunningCell(tmp_path, arguments, settings))
        return cells[-1]

    yield start
    for cell in cells:
        cell.process.terminate()
        cell.process.wait(PATIENCE_S)
