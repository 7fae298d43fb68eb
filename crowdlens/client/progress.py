"""A progress bar for work whose size is learnt late and changes from step to step."""

import sys
import warnings
from typing import Self

from tqdm import TqdmWarning

with warnings.catch_warnings():
    # In a notebook without ipywidgets, a bar of text does as well.
    warnings.simplefilter("ignore", TqdmWarning)
    from tqdm.auto import tqdm

FORMAT = "{desc} |{bar}| {n_fmt}/{total_fmt} [{elapsed}{postfix}]"


class Bar:
    def __init__(self, title: str, *, shown: bool) -> None:
        # A notebook paints standard error red.
        stream = sys.stdout if type(sys.stdout).__module__.startswith("ipykernel") else sys.stderr
        self._bar = tqdm(desc=title, bar_format=FORMAT, file=stream, disable=not shown)
        # tqdm does not tell its widget of a new total.
        self._widget = self._bar.container.children[1] if hasattr(self._bar, "container") else None
        self._shown: tuple[object, ...] = ()
        if self._widget is not None:
            self._widget.layout.width, self._widget.bar_style, self._widget.value = None, "", 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, failure: type[BaseException] | None, *_: object) -> None:
        self._bar.close()
        if self._widget is not None:
            self._widget.bar_style = "danger" if failure else "success"

    def show(self, done: int, total: int | None, step: str = "") -> None:
        # A notebook that is run without a browser keeps every drawing as a line.
        now = (done, total, step, int(self._bar.format_dict["elapsed"]))
        if now == self._shown:
            return
        self._shown = now
        if self._widget is not None:
            self._widget.max = total or 10**12  # empty while the total is unknown
        self._bar.n, self._bar.total = done, total
        self._bar.set_postfix_str(step)
