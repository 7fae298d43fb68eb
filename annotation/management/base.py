"""What all commands share: a ready database, one clear message on failure, progress on standard error."""

import json
import os
import sys
import time
from argparse import ArgumentParser
from collections.abc import Callable
from importlib import import_module
from typing import Any, ClassVar
from weakref import WeakKeyDictionary

from django.core.management.base import BaseCommand, CommandError
from django.db import OperationalError

from annotation.errors import UserError
from annotation.storage.database import prepare_database

_actions: WeakKeyDictionary[ArgumentParser, Any] = WeakKeyDictionary()  # argparse allows one group a parser


class TerminalProgress:
    """A `Progress` for each step that lasts long enough to notice: a bar, or in a log a line now and then."""

    LINE_EVERY = 2  # seconds

    def __init__(self) -> None:
        self.step = ""
        self.bar: Any = None
        self.terminal = sys.stderr.isatty()
        self.next_line: float | None = None

    def __call__(self, step: str, done: int, total: int | None = None) -> None:
        if not self.terminal:
            self._log(step, done, total)
            return
        if self.bar is None or step != self.step:
            from tqdm import tqdm  # noqa: PLC0415 - slow to load, and most commands draw no bar

            self.close()
            self.step, self.bar = step, tqdm(desc=step, total=total, unit="", delay=0.5)
        self.bar.update(done - self.bar.n)

    def _log(self, step: str, done: int, total: int | None) -> None:
        now = time.monotonic()
        self.next_line = self.next_line or now + 0.5
        if now >= self.next_line:
            self.next_line = now + self.LINE_EVERY
            count = f": {done:,}" + (f" of {total:,}" if total else "")
            print(step + (count if done else "..."), file=sys.stderr)

    def close(self) -> None:
        if self.bar is not None:
            self.bar.close()
        self.bar = None


class Command(BaseCommand):
    """Subclasses write `handle`, or give each sub-command a method through `add_action`."""

    requires_system_checks = []
    needs_database = True
    suppressed_base_arguments = {
        "--version",
        "--verbosity",
        "--settings",
        "--pythonpath",
        "--traceback",
        "--no-color",
        "--force-color",
    }
    progress: TerminalProgress

    def add_action(
        self, parser: ArgumentParser, name: str, method: Callable[..., None], summary: str
    ) -> ArgumentParser:
        """Add a sub-command. Its method gets the parsed options as keywords."""
        if parser not in _actions:
            _actions[parser] = parser.add_subparsers(required=True, metavar="ACTION")
        action = _actions[parser].add_parser(name, help=summary, description=summary)
        action.set_defaults(run=method)
        return action

    def add_study_action(
        self, parser: ArgumentParser, name: str, method: Callable[..., None], summary: str
    ) -> ArgumentParser:
        """A sub-command whose first argument is a study's slug."""
        action = self.add_action(parser, name, method, summary)
        action.add_argument("slug", metavar="SLUG")
        return action

    def handle(self, *args: Any, **options: Any) -> None:
        options.pop("run")(**options)

    def execute(self, *args: Any, **options: Any) -> Any:
        self.progress = TerminalProgress()
        try:
            if self.needs_database:
                prepare_database()
            return super().execute(*args, **options)
        except BrokenPipeError:
            # The reader, such as `head`, has all it wants. Python would complain again while exiting.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            return None
        except KeyboardInterrupt as error:
            message = "Interrupted. An import, a launch or a deletion that was not finished is taken back."
            raise CommandError(message, returncode=130) from error
        except UserError as error:
            raise CommandError(str(error)) from error
        except OSError as error:
            message = f"{error.filename}: {error.strerror}." if error.filename else str(error)
            raise CommandError(message) from error
        except OperationalError as error:
            raise CommandError(f"The database cannot be used: {' '.join(str(error).split())}") from error
        finally:
            self.progress.close()

    def say(self, text: str) -> None:
        """Print a result."""
        self.progress.close()
        self.stdout.write(text)

    def say_json(self, value: Any) -> None:
        self.say(json.dumps(value, indent=2, ensure_ascii=False, default=str))

    def warn(self, text: str) -> None:
        self.progress.close()
        self.stderr.write(f"Warning: {text}", style_func=self.style.WARNING)


class SplitCommand(Command):
    """A command whose actions lie in modules of `actions/`. Only the one that is asked for is loaded."""

    parts: ClassVar[dict[str, tuple[str, ...]]]  # each module, and the actions of its class `Actions`
    _asked: str | None = None

    def run_from_argv(self, argv: list[str]) -> None:
        self._asked = next(iter(argv[2:]), None)
        super().run_from_argv(argv)

    def add_arguments(self, parser: ArgumentParser) -> None:
        needed = [name for name, actions in self.parts.items() if self._asked in actions]
        for name in needed or self.parts:
            import_module(f"annotation.management.actions.{name}").Actions().add_arguments(parser)

    def execute(self, *args: Any, **options: Any) -> Any:
        part: Command = options["run"].__self__
        return part.execute(*args, **options)
