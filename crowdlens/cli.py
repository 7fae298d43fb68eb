"""The `crowdlens` command: Django's management commands, with a first screen that shows only ours."""

import ast
import gc
import io
import os
import sys
from pathlib import Path

from annotation import __version__

OUR_APPS = ("crowdlens", "analysis", "explanations", "annotation")


def summaries() -> dict[str, str]:
    """Each command's `help`, read from its source, because importing them all takes seconds."""
    root = Path(__file__).resolve().parents[1]
    files = [file for app in OUR_APPS for file in (root / app).glob("management/commands/[!_]*.py")]
    return {file.stem: _help_in(file) for file in sorted(files, key=lambda file: file.stem)}


def _help_in(file: Path) -> str:
    for definition in ast.parse(file.read_bytes()).body:
        match definition:
            case ast.ClassDef(name="Command", body=statements):
                for statement in statements:
                    match statement:
                        case ast.Assign(targets=[ast.Name(id="help")], value=ast.Constant(value=str(text))):
                            return text
    return ""


def overview() -> str:
    return "\n".join(
        [
            "usage: crowdlens COMMAND [--help]",
            "",
            *(f"  {name:<14}{summary.rstrip('.')}" for name, summary in summaries().items()),
            "",
            "Django's own commands, such as createsuperuser, work too: crowdlens help --commands",
        ]
    )


def run(arguments: list[str]) -> None:
    # Importing makes many objects and no garbage, so the collector rests until the command is loaded.
    gc.disable()
    from django.core.management import BaseCommand, ManagementUtility  # noqa: PLC0415 - not for --help

    class Utility(ManagementUtility):
        def fetch_command(self, subcommand: str) -> BaseCommand:
            command = super().fetch_command(subcommand)
            gc.freeze()
            gc.enable()
            return command

    Utility(["crowdlens", *arguments]).execute()


def main() -> None:
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "crowdlens.settings")
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "1")  # or it would search every installed package
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")  # or a pipe would take whatever the locale can spell
    arguments = sys.argv[1:]
    if arguments in ([], ["help"], ["-h"], ["--help"]):
        print(overview())
    elif arguments == ["--version"]:
        print(__version__)
    else:
        run(arguments)
