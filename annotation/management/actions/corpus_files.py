"""Filling, exporting and deleting a corpus."""

from argparse import ArgumentParser, BooleanOptionalAction
from pathlib import Path
from typing import Any

from annotation.access.lookup import corpus_named
from annotation.corpora import delete_corpus
from annotation.corpora.versions import remove_source
from annotation.errors import NotFoundError
from annotation.exports import export_corpus
from annotation.files.values import comma_separated, shown
from annotation.importing.arguments import DocumentImport, LabelImport
from annotation.management.file_command import FileCommand, output_format, reading_flags
from annotation.management.flags import add_flag, add_flags


class Actions(FileCommand):
    def add_arguments(self, parser: ArgumentParser) -> None:
        action = self.add_action(parser, "import", self.add, "Add documents to a corpus, new or not.")
        action.add_argument("name", metavar="NAME")
        action.add_argument("path", metavar="PATH", type=Path, help="a table, a folder, an archive or e-mail")
        self.add_import_flags(action, "id, text, label")
        add_flag(action, DocumentImport, "fields", type=comma_separated, metavar="A,B")
        add_flags(action, DocumentImport, "cut_quoted", "mask", "drop_duplicates")
        add_flag(action, DocumentImport, "folder_labels", action=BooleanOptionalAction)

        action = self.add_action(parser, "label", self.label, "Attach labels to documents by id.")
        action.add_argument("name", metavar="NAME")
        action.add_argument("path", metavar="PATH", type=Path, help="a table of ids and labels")
        self.add_import_flags(action, "id, label")

        action = self.add_action(parser, "export", self.export, "Write a corpus's documents.")
        action.add_argument("name", metavar="NAME")
        action.add_argument(
            "--origins", action="store_true", help="add the file or study that gave each label"
        )
        self.add_export_flags(action)

        action = self.add_action(parser, "delete", self.delete, "Delete a corpus that no study uses.")
        action.add_argument("name", metavar="NAME")
        action.add_argument("--confirm", metavar="NAME", required=True, help="its name again")

        action = self.add_action(
            parser,
            "remove-source",
            self.drop_source,
            "Remove a source that no study uses, with its versions.",
        )
        action.add_argument("name", metavar="NAME")
        action.add_argument("source", metavar="SOURCE")
        action.add_argument("--confirm", metavar="SOURCE", required=True, help="the source's name again")

    def add(self, name: str, path: Path, **flags: Any) -> None:
        self.report(DocumentImport.read(reading_flags(flags)).run(name, path, self.progress), flags)

    def label(self, name: str, path: Path, **flags: Any) -> None:
        self.report(LabelImport.read(reading_flags(flags)).run(name, path, self.progress), flags)

    def export(self, name: str, origins: bool, **flags: Any) -> None:
        self.write_export(export_corpus(corpus_named(name), output_format(flags), origins=origins), flags)

    def drop_source(self, name: str, source: str, confirm: str, **flags: Any) -> None:
        sources = {each.name: each for each in corpus_named(name).sources.order_by("name")}
        if source not in sources:
            raise NotFoundError(f"{name} has no source {shown(source)}. `crowdlens corpus list` shows them.")
        remove_source(sources[source], confirm)
        self.say(f"{source} is removed from {name}.")

    def delete(self, name: str, confirm: str, **flags: Any) -> None:
        delete_corpus(corpus_named(name), confirm)
        self.say(f"{name} is deleted.")
