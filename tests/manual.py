"""Runs the commands of the manual."""

import os
import re
import subprocess
import sys
from pathlib import Path

DOCS = Path(__file__).parents[1] / "docs"


def commands(page, heading, language="sh"):
    """The code blocks of a section, up to the next heading."""
    section = (DOCS / page).read_text(encoding="utf-8").split(f"## {heading}\n")[1].split("\n##")[0]
    return re.findall(rf"```{language}\n(.*?)```", section, re.DOTALL)


def run(blocks, folder, **variables):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    environment = os.environ | {"PATH": path, **variables}
    script = ["bash", "-eo", "pipefail", "-c", "".join(blocks)]
    return subprocess.check_output(script, cwd=folder, env=environment, text=True)
