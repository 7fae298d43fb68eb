"""`study list`."""

from argparse import ArgumentParser
from typing import Any

from annotation.management import base
from annotation.models import Study


class Actions(base.Command):
    def add_arguments(self, parser: ArgumentParser) -> None:
        self.add_action(parser, "list", self.list_all, "List the studies")

    def list_all(self, **options: Any) -> None:
        for study in Study.objects.order_by("slug"):
            line = f"{study.slug}\t{study.kind}\t{study.state}"
            self.say(f"{line}\tsimulated" if study.simulated else line)
