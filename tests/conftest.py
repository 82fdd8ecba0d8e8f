import os
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from cartcli.tree import grower, sorter, walks

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

ROOT = Path(__file__).parent.parent
BIN = Path(sys.executable).parent


def pytest_sessionstart():
    """A compiled kernel wins over its source, so a stale one would be tested silently."""
    for kernel in (grower, sorter, walks):
        built = Path(kernel.__file__)
        source = built.with_name(built.name.split(".")[0] + ".py")
        if built == source or built.stat().st_mtime < source.stat().st_mtime - 2:
            pytest.exit(f"{source.name} is not compiled, or changed since. Run: pip install -e .")


@pytest.fixture(autouse=True)
def scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", f"{BIN}{os.pathsep}{os.environ['PATH']}")


@pytest.fixture
def shell():
    """Runs a real command line, and checks its exit status."""

    def run(command, status=0, stdin=b""):
        done = subprocess.run(
            ["bash", "-c", command], input=stdin, capture_output=True, timeout=120
        )
        done.stdout, done.stderr = done.stdout.decode(), done.stderr.decode()
        assert "Traceback" not in done.stderr and "internal error" not in done.stderr, done.stderr
        assert done.returncode == status, done.stderr
        return done

    return run
