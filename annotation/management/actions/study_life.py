"""Making, opening, ending and deleting a study."""

from argparse import ArgumentParser
from functools import partial
from typing import Any

from annotation.access.lookup import study_named
from annotation.errors import UserError
from annotation.kinds import protocol_of
from annotation.lifecycle import deleting, staffing, studies
from annotation.lifecycle.arguments import Launch
from annotation.lifecycle.readiness import forecast
from annotation.lifecycle.study_files import (
    TEMPLATES,
    dump_study_file,
    read_study_file,
    template_text,
)
from annotation.management import base
from annotation.management.flags import add_flag
from annotation.models import Purpose
from annotation.quality import judging
from annotation.web.links import worker_link


class Actions(base.Command):
    def add_arguments(self, parser: ArgumentParser) -> None:
        about_a_study = partial(self.add_study_action, parser)

        action = self.add_action(parser, "template", self.template, "Print a commented study file")
        action.add_argument("name", metavar="NAME", help=", ".join(TEMPLATES))
        action = self.add_action(parser, "create", self.create, "Make a draft from a study file")
        action.add_argument("file", metavar="FILE", nargs="?", help="may be left out for a template as it is")
        action.add_argument("--template", metavar="NAME", help="in place of the file's")
        action.add_argument("--corpus", metavar="NAME", help="in place of the file's")
        action.add_argument("--slug", help="in place of the file's; without a file, the corpus's name")
        action.add_argument("--launch", action="store_true", help="open it at once, and print the link")
        action.add_argument("--encoding", help="for a file that is not UTF-8, such as windows-1252")
        action.add_argument("--replace", action="store_true", help="replace the draft that has this slug")
        about_a_study("show", self.show, "Print its study file, with every setting")

        action = about_a_study(
            "launch", self.launch, "Open a draft or resume a paused study; prints the link"
        )
        add_flag(action, Launch, "pilot")
        for name, method, summary in [
            ("pause", self.pause, "Give out no more items for now"),
            ("close", self.close, "End it for good"),
        ]:
            about_a_study(name, method, summary).add_argument("--reason", default="", help="for the record")
        about_a_study("copy", self.copy, "Make a draft like it").add_argument("new_slug", metavar="NEW_SLUG")
        action = about_a_study("delete", self.delete, "Delete it")
        action.add_argument("--confirm", default="", metavar="SLUG", help="needed if it has answers")
        action.add_argument("--drop-labels", action="store_true", help="also remove the labels that it gave")

    def template(self, name: str, **options: Any) -> None:
        self.say(template_text(name))

    def create(self, file: str | None, replace: bool, **options: Any) -> None:
        if not file and not (options["template"] and options["corpus"]):
            raise UserError("Name a study file, or give --template and --corpus.")
        given = read_study_file(file, options["encoding"]) if file else {"slug": options["corpus"]}
        given |= {name: options[name] for name in ("template", "corpus", "slug") if options[name]}
        if replace:
            study = study_named(str(given.get("slug")))
            studies.update_draft(study, given)
        else:
            study = studies.create_study(given)
        expected = forecast(protocol_of(study), study.corpus, study)
        for warning in expected.warnings:
            self.warn(warning)
        if options["launch"]:
            self.launch(study.slug)
        else:
            self.say(
                f"{study} is a draft of {expected.items:,} items that wants {expected.answers:,} answers.\n"
                f"Open it with: crowdlens study launch {study}"
            )

    def show(self, slug: str, **options: Any) -> None:
        self.say(dump_study_file(protocol_of(study_named(slug))))

    def launch(self, slug: str, **options: Any) -> None:
        study = study_named(slug)
        studies.launch(study, pilot=Launch.read(options).pilot, progress=self.progress)
        unfilled = study.slots.filter(free_at__isnull=False).count()
        link, lines = worker_link(study), [f"{study} is open, with {unfilled:,} slots to fill."]
        if handover := protocol_of(study).recruiter.handover(study, link):
            lines.append(f"{handover.advice}:\n{handover.link}" if handover.link else handover.advice)
        self.say("\n".join([*lines, "The plain worker link:" if handover else "Workers go to:", link]))
        work = study.items.filter(purpose=Purpose.WORK).prefetch_related("shows")
        on_items = protocol_of(study).warnings_on(list(work.order_by("position")[:1000]))
        for warning in [*on_items, *staffing.warnings_while_running(study)]:
            self.warn(warning)
        if study.simulated:
            self.warn(
                f"People cannot join a simulated study. Launch a copy: crowdlens study copy {study} NEW"
            )

    def pause(self, slug: str, reason: str, **options: Any) -> None:
        studies.pause(study_named(slug), reason=reason)
        self.say(f"{slug} is paused. Resume it with: crowdlens study launch {slug}")

    def close(self, slug: str, reason: str, **options: Any) -> None:
        study = study_named(slug)
        studies.close(study, reason=reason)
        judging.settle(study, self.progress)
        self.say(f"{slug} is closed.")

    def copy(self, slug: str, new_slug: str, **options: Any) -> None:
        self.say(f"{studies.copy_study(study_named(slug), new_slug)} is a draft like {slug}.")

    def delete(self, slug: str, confirm: str, drop_labels: bool, **options: Any) -> None:
        deleting.delete_study(study_named(slug), confirm, drop_labels=drop_labels, progress=self.progress)
        self.say(f"{slug} is deleted.")
