import json
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest

import inspection
from inspection.cli import check
from inspection.cli.main import main
from inspection.cli.output import print_verdict
from inspection.domain.verdict import Verdict


def imported_by(*args):
    script = (
        "import atexit, sys; atexit.register(lambda: print(*sys.modules));"
        "from inspection.cli.main import main; sys.exit(main())"
    )
    run = subprocess.run([sys.executable, "-c", script, *args], capture_output=True, text=True)
    assert run.returncode in (0, 1), run.stderr
    return set(run.stdout.splitlines()[-1].split())


def test_help_imports_nothing_heavy():
    modules = imported_by("--help")
    assert "inspection.cli.check" in modules
    assert not modules & {"cv2", "numpy", "torch", "pydantic", "yaml", "openvino", "rclpy"}


def test_check_imports_no_teaching_library(model_path, washers):
    modules = imported_by("check", model_path, min((washers / "test/good").iterdir()))
    assert "cv2" in modules
    assert not modules & {"torch", "scipy", "sklearn", "timm", "rclpy", "inspection.sim"}


def test_the_command_is_installed_and_the_versions_agree():
    printed = subprocess.check_output([Path(sys.executable).parent / "inspection", "--version"])
    manifest = ElementTree.parse(Path(__file__).parents[2] / "package.xml")
    assert printed.split()[1].decode() == manifest.findtext("version") == inspection.__version__


@pytest.mark.parametrize(
    ("error", "status", "message"),
    [
        (inspection.InspectionError("a\nb: gone"), 2, "inspection: a\\nb: gone\n"),
        (ModuleNotFoundError(name="torch"), 2, 'pip install ".[teach]"'),
        (ZeroDivisionError(), 2, "Traceback"),
        (KeyboardInterrupt(), 130, "interrupted"),
    ],
)
def test_no_failure_exits_as_a_verdict_would(monkeypatch, capsys, error, status, message):
    def fail(args):
        raise error

    monkeypatch.setattr(check, "run", fail)
    assert main(["check", "model", "photos"]) == status
    assert message in capsys.readouterr().err


def test_a_files_name_cannot_forge_a_line(capsys):
    print_verdict(Verdict("é\naccept \x1b[2K", "reject", 2.0, "dent"), as_json=False)
    assert capsys.readouterr().out == "reject   2.00  é\\naccept \\x1b[2K  dent\n"


def test_json_is_strict(capsys):
    print_verdict(Verdict("a", "reject", 2.0, "", (), {"bore_px": float("nan")}), as_json=True)
    assert json.loads(capsys.readouterr().out)["measurements"] == {"bore_px": None}
