from annotation.management.base import SplitCommand


class Command(SplitCommand):
    help = "Create, launch, watch, change and close studies"
    parts = {
        "study_life": ("template", "create", "show", "launch", "pause", "close", "copy", "delete"),
        "study_list": ("list",),
        "study_status": ("status",),
        "study_changes": ("add-batch", "add-system", "amend", "review", "apply-labels"),
    }
