"""`study status`."""

from argparse import ArgumentParser
from typing import Any

from annotation.access.lookup import study_named
from annotation.lifecycle import corpus_labels
from annotation.lifecycle.status import status_of
from annotation.management import base
from annotation.management.status_text import status_text
from annotation.quality import judging


class Actions(base.Command):
    def add_arguments(self, parser: ArgumentParser) -> None:
        summary = "Say how far it is, what it costs and what it needs"
        action = self.add_study_action(parser, "status", self.status, summary)
        action.add_argument("--format", choices=["text", "json"], default="text")

    def status(self, slug: str, format: str, **options: Any) -> None:
        study = study_named(slug)
        judging.settle(study, self.progress)
        if format == "json":
            self.say_json(status_of(study))
        else:
            self.say(status_text(study))
            if corpus_labels.unapplied_labels(study):
                self.say(f"To replace the corpus's labels: crowdlens study apply-labels {study}")
