"""Changing a study that has been launched."""

from argparse import ArgumentParser
from functools import partial
from pathlib import Path
from typing import Any

from annotation.access.lookup import study_named
from annotation.errors import UserError
from annotation.files import limits
from annotation.files.decoding import SAVE_IT, decode
from annotation.kinds import protocol_of
from annotation.lifecycle import corpus_labels, late_systems, publishing, rewording, studies
from annotation.lifecycle.arguments import LateSystem, NewBatch
from annotation.lifecycle.preview import preview
from annotation.lifecycle.study_files import (
    LARGEST_FILE,
    load_study_file,
    merged,
)
from annotation.management import base
from annotation.management.flags import add_flag
from annotation.management.status_text import status_text
from annotation.protocol.reading.summary import counted
from annotation.quality import judging
from annotation.text.differences import in_brief


class Actions(base.Command):
    def add_arguments(self, parser: ArgumentParser) -> None:
        about_a_study = partial(self.add_study_action, parser)

        action = about_a_study("add-batch", self.add_batch, "Publish more documents in a running study")
        add_flag(action, NewBatch, "size")
        add_flag(action, NewBatch, "ids", "--id", action="append", help="a document; may be repeated")
        add_flag(action, NewBatch, "name")
        action = about_a_study("add-system", self.add_system, "Add a system, asking only for its new items")
        action.add_argument("source", metavar="SOURCE", help="a source of the study's corpus")
        add_flag(action, LateSystem, "anchors", metavar="N")
        add_flag(action, LateSystem, "reason")
        action.add_argument("--dry-run", action="store_true", help="only say what it would ask for and cost")
        action = about_a_study(
            "amend", self.amend, "Change a rule, pay, a limit or the instructions, as a logged deviation"
        )
        action.add_argument(
            "changes", nargs="*", metavar="SETTING=VALUE", help="such as quality.speed.action=exclude"
        )
        action.add_argument("--instructions", type=Path, metavar="FILE", help="the new wording, in Markdown")
        action.add_argument("--condition", metavar="NAME", help="whose instructions those are")
        action.add_argument("--reason", default="", help="for the record")
        action.add_argument("--dry-run", action="store_true", help="only say what the change would do")
        about_a_study("review", self.review, "Run the quality rules over all of its answers")
        about_a_study("apply-labels", self.apply_labels, "Replace the corpus's labels with those it settled")

    def add_batch(self, slug: str, **options: Any) -> None:
        given = NewBatch.read(options)
        batch = publishing.add_batch(
            study_named(slug), given.size, given.ids, given.name, progress=self.progress
        )
        items = counted(batch.items.filter(purpose="work").count(), "item")
        self.say(f"Published batch {batch.number}, with {items}.")

    def add_system(self, slug: str, dry_run: bool, **options: Any) -> None:
        study, given = study_named(slug), LateSystem.read(options)
        if dry_run:
            found = late_systems.forecast_system(study, given)
        else:
            found = late_systems.add_system(study, given, progress=self.progress)
        self.say(f"{found.message} {'Nothing has changed.' if dry_run else 'They are published.'}")
        for warning in found.warnings:
            self.warn(warning)

    def amend(self, slug: str, changes: list[str], reason: str, dry_run: bool, **options: Any) -> None:
        study = study_named(slug)
        given = merged(_settings(changes), _wording_in(options["instructions"], options["condition"]))
        if not given:
            raise UserError("Give a change as SETTING=VALUE, or new instructions with --instructions FILE.")
        if dry_run:
            after = studies.amended(study, given)
            for change in rewording.deviations(study, protocol_of(study), after):
                self.say(_changed(change))
            if given.keys() <= set(rewording.SETTINGS):
                self.say("Nothing has changed.")
                return
            effect = preview(study, given.get("quality", {}))
            self.say(
                f"Of {effect.answers:,} answers, {effect.thrown_out:,} would be thrown out, "
                f"{effect.restored:,} restored, "
                f"{effect.flagged:,} flagged and {effect.unflagged:,} unflagged.\n"
                f"People affected: {effect.people:,}; shut out: {effect.shut_out:,}; "
                f"let in: {effect.let_in:,}."
            )
            return
        deviations = studies.amend(study, given, reason=reason)
        judging.settle(study, self.progress)
        lines = [_changed(event.detail) for event in deviations]
        self.say("\n".join(lines) or "Nothing changed.")

    def review(self, slug: str, **options: Any) -> None:
        study = study_named(slug)
        judging.review(study, self.progress)
        self.say(status_text(study))

    def apply_labels(self, slug: str, **options: Any) -> None:
        study = study_named(slug)
        judging.settle(study, self.progress)
        self.say(f"Changed {counted(corpus_labels.apply_labels(study), 'label')} in {study.corpus}.")


def _changed(change: dict[str, Any]) -> str:
    if "wordings" in change:
        return f"{change['setting']}: {in_brief(change['before'], change['after'])}"
    return "{setting}: {before} -> {after}".format(**change)


def _wording_in(path: Path | None, condition: str | None) -> dict[str, Any]:
    if path is None:
        if condition:
            raise UserError("--condition says whose instructions the file given with --instructions holds.")
        return {}
    with path.open("rb") as file:
        content = file.read(LARGEST_FILE + 1)
    limits.enforce(len(content), LARGEST_FILE, path.name, "bytes")
    change = {"instructions": decode(content, path.name, None, SAVE_IT)}
    return {"conditions": {condition: change}} if condition else change


def _settings(changes: list[str]) -> dict[str, Any]:
    """`a.b=1` as `{"a": {"b": 1}}`."""
    settings: dict[str, Any] = {}
    for change in changes:
        path, equals, text = change.partition("=")
        if not equals:
            raise UserError(f"Give each change as SETTING=VALUE, not “{change}”.")
        is_prose = path.rpartition(".")[2] == "instructions"  # in which YAML would take # for a comment
        value: Any = text if is_prose else load_study_file(f"value: {text}")["value"]
        for name in reversed(path.split(".")):
            value = {name: value}
        settings = merged(settings, value)
    return settings
