"""`corpus list`."""

from argparse import ArgumentParser
from typing import Any

from annotation.corpora import label_counts
from annotation.management import base
from annotation.models import Corpus
from annotation.protocol.reading.summary import counted, with_count


class Actions(base.Command):
    def add_arguments(self, parser: ArgumentParser) -> None:
        self.add_action(parser, "list", self.list_all, "List the corpora, with their labels and sources.")

    def list_all(self, **options: Any) -> None:
        for corpus in Corpus.objects.order_by("name"):
            parts = [counted(corpus.documents.count(), "document")]
            if labels := label_counts(corpus):
                parts.append("labels: " + ", ".join(with_count(*each) for each in labels.items()))
            if sources := corpus.sources.order_by("name").values_list("name", flat=True):
                parts.append("sources: " + ", ".join(sources))
            self.say(f"{corpus.name}: {'; '.join(parts)}")
