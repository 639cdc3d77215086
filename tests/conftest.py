import os
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """CI has everything that a test can need, so there a skip is a failure."""
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome = "failed"
        report.longrepr = f"skipped in CI: {report.longrepr}"
    return report


@pytest.fixture(scope="session")
def data():
    """The folder of public corpora."""
    if not os.environ.get("STREAMNER_DATA"):
        pytest.skip("set STREAMNER_DATA to the folder of public corpora")
    return Path(os.environ["STREAMNER_DATA"]).resolve()


@pytest.fixture(scope="session")
def cli():
    """Run the real program in its own process."""

    def run(*args, **options):
        command = [sys.executable, "-m", "streamner", *map(str, args)]
        defaults = {"capture_output": True, "encoding": "utf-8", "timeout": 300}
        return subprocess.run(command, **defaults | options)

    return run
