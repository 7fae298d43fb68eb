"""`python -m benchmarks.start [CHECKOUT]`: CPU seconds of short commands, in turns with another checkout."""

import resource
import statistics
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

from benchmarks.driver import documents
from tests.support.installation import ROOT, Installation

COMMANDS = ["--help", "study list", "corpus list", "token list", "study status pilot"]
# What no command can do without, with the collector off and no tidying up at the end.
_ONLY = "import gc, os; gc.disable(); import django; django.setup(); {}os._exit(0)"
FLOORS = {
    "Django alone": _ONLY.format(""),
    "and pydantic": _ONLY.format("from pydantic import BaseModel, Field; "),
}
RUNS = 11


def cpu_seconds(installation: Installation, arguments: list[str]) -> float:
    env = installation.env | {"DJANGO_SETTINGS_MODULE": "crowdlens.settings"}
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    subprocess.run(
        [sys.executable, *arguments], env=env, cwd=installation.folder, capture_output=True, check=True
    )
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


def main() -> None:
    with ExitStack() as stack:
        installations = []
        for checkout in [ROOT, *map(Path, sys.argv[1:])]:
            installation = Installation(stack.enter_context(tempfile.TemporaryDirectory()), checkout=checkout)
            installation.env.pop("PYTHONDONTWRITEBYTECODE", None)  # An installed package is compiled.
            installation.import_corpus("reviews", documents(20))
            installation.launch(slug="pilot", template="highlight", corpus="reviews")
            installations.append(installation)
        rows = {command: ["-m", "crowdlens", *command.split()] for command in COMMANDS}
        rows |= {name: ["-c", script] for name, script in FLOORS.items()}
        runs: dict[str, list[list[float]]] = {name: [] for name in rows}
        for _ in range(RUNS):
            for name, arguments in rows.items():
                runs[name].append([cpu_seconds(each, arguments) for each in installations])
        for name, own in runs.items():
            print(f"{name:<22}", *(f"{statistics.median(times):.2f}" for times in zip(*own, strict=True)))


if __name__ == "__main__":
    main()
