from annotation.management.base import SplitCommand


class Command(SplitCommand):
    help = "Import, label, export, list and delete collections of texts."
    parts = {
        "corpus_files": ("import", "label", "export", "delete", "remove-source"),
        "corpus_list": ("list",),
    }
