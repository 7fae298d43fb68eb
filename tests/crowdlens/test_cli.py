"""What a command loads before it starts. `python -m benchmarks.start` has the times."""

import subprocess
import sys
from argparse import ArgumentParser
from importlib import import_module

import pytest
from django.core.management import get_commands, load_command_class

from crowdlens import cli


def loaded_by(installation, *arguments):
    script = "import sys; from crowdlens.cli import main; main(); print(*sys.modules, file=sys.stderr)"
    command = [sys.executable, "-c", script, *arguments]
    done = subprocess.run(command, env=installation.env, capture_output=True, text=True, check=True)
    return set(done.stderr.split())


def test_the_first_screen_has_every_command_with_its_own_help():
    ours = {name: app for name, app in get_commands().items() if app in cli.OUR_APPS}
    assert cli.summaries() == {name: load_command_class(app, name).help for name, app in ours.items()}


def test_a_command_loads_only_what_it_needs(laptop):
    assert "django" not in loaded_by(laptop, "--help")
    assert "pydantic" not in loaded_by(laptop, "corpus", "list")
    loaded = loaded_by(laptop, "study", "template", "label")
    assert "annotation.kinds" in loaded
    assert not loaded & {"psycopg2", "numpy", "xlsxwriter", "tqdm", "annotation.migrations.0001_initial"}


@pytest.mark.slow
def test_a_command_about_one_study_loads_only_its_kind(laptop):
    laptop.import_corpus("texts", [{"text": f"A {label} film.", "label": label} for label in ("good", "bad")])
    laptop.launch(slug="pilot", template="highlight", corpus="texts")
    loaded = loaded_by(laptop, "study", "status", "pilot")
    assert {name.split(".")[2] for name in loaded if name.startswith("annotation.kinds.")} == {"highlight"}
    assert "pydantic" not in loaded_by(laptop, "study", "list")


@pytest.mark.parametrize("name", ["study", "corpus"])
def test_each_action_is_listed_under_the_module_that_has_it(name):
    for module, listed in load_command_class("annotation", name).parts.items():
        parser = ArgumentParser()
        import_module(f"annotation.management.actions.{module}").Actions().add_arguments(parser)
        assert tuple(parser._subparsers._group_actions[0].choices) == listed
