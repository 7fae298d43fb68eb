"""Computing a bundle's report again from its data, and comparing the two. It needs no database."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from analysis.build import build_report
from analysis.bundles.archive import DamagedError, unpack
from analysis.bundles.contents import (
    FINGERPRINT,
    PAGE,
    fingerprint,
    read_data,
    read_release,
    read_report,
    stamped,
)
from analysis.bundles.exporting import software
from analysis.kinds import analysis_of
from analysis.rendering.html import as_html
from analysis.reports.corrections import Correction, corrections_since
from analysis.reports.document import SIMULATED_NOTICE, Report
from analysis.reports.options import options_from
from analysis.reports.wording import answers_held, count
from annotation import __version__
from annotation.progress import Progress, silent
from annotation.wording import either

# Sums differ in their last digits from one processor to another.
RELATIVE, ABSOLUTE = 1e-7, 1e-10
MOST_LISTED = 10
# Figures that are sentences, which another build may word differently.
_SENTENCES = ("/evidence", "/advice")
_DRAWN = re.compile(r"<(svg|style)\b.*?(</\1>|\Z)", re.DOTALL)


@dataclass(frozen=True)
class Corrected:
    """A figure that the bundle's release got wrong. `now` is None if it is no longer given."""

    figure: str
    stated: Any
    now: Any
    reason: str


@dataclass(frozen=True)
class Verification:
    """`numbers` were compared. `differences` lists the first of the `differing` things."""

    matches: bool
    numbers: int
    differing: int
    differences: list[str]
    corrected: list[Corrected]
    fingerprint: str
    simulated: bool
    message: str


def verify_bundle(path: Path, progress: Progress = silent, *, list_all: bool = False) -> Verification:
    """Raises `UserError` for a file that cannot be read as a bundle, or does not match its checksums."""
    progress("Reading the bundle", 0)
    manifest, files = unpack(path)
    data, stated, mark = read_data(files), read_report(files), fingerprint(files)
    release, options = read_release(files), options_from(stated.options)
    try:
        computed = stamped(build_report(data, options, progress), files)
    except (LookupError, TypeError, ValueError, AttributeError, ArithmeticError, AssertionError) as error:
        # What an answer holds is free-form, and someone else wrote these.
        raise DamagedError(f"no report can be computed from its data ({repr(error)[:200]})") from error

    differences, notes = [], [SIMULATED_NOTICE] if data.simulated else []
    if stated.about.get(FINGERPRINT) != mark:
        differences.append("The data are not those that the report was made from: the fingerprint differs.")
    made_by, here = (
        f"{each.get('crowdlens')} (build {each.get('build')})" for each in (manifest.software, software())
    )
    if made_by == here:
        theirs, ours = _everything(stated), _everything(computed)
    else:
        # Wording, tables and charts change between builds. Figures stay, unless they are corrected.
        theirs, ours = _without_sentences(_figures(stated)), _without_sentences(_figures(computed))
        notes.append(f"Crowdlens {made_by} made it and this is {here}, so only its figures were compared.")
    if release == __version__:
        missing = [f"{place} is missing from the report" for place in ours if place not in theirs]
    else:
        # A later release may give a figure where an earlier one gave none.
        theirs, missing = {place: value for place, value in theirs.items() if value is not None}, []
    unexplained, corrected = _compare(
        theirs, ours, corrections_since(release, analysis_of(data.kind).corrections, data)
    )
    differences += missing + unexplained
    numbers = sum(map(_is_number, theirs.values()))
    if not numbers:
        differences.append("The report holds no numbers.")
    if made_by == here and not differences:
        progress("Drawing the charts", 0)
        if _DRAWN.sub("", files.get(PAGE, b"").decode(errors="replace")) != _DRAWN.sub("", as_html(computed)):
            differences.append(f"{PAGE} does not say what the data give.")

    most, answers = None if list_all else MOST_LISTED, answers_held(len(data.by_people), len(data.answers))
    if differences:
        lines = [f"The bundle does not match: {count(len(differences), 'difference')}."]
        lines += _first(differences, most)
    elif corrected:
        lines = [
            f"The bundle matches, apart from {count(len(corrected), 'figure')} corrected since Crowdlens "
            f"{release}. All others were computed again from its {answers} and are the same.",
            "What its report states for a corrected figure cannot be checked. Use the new value.",
        ]
    else:
        lines = [f"The bundle matches: all {numbers:,} numbers were computed again from its {answers}."]
    lines += [*_corrected_lines(corrected, most), *notes, f"Data fingerprint: {mark}"]
    return Verification(
        matches=not differences,
        numbers=numbers,
        differing=len(differences),
        differences=differences[:most],
        corrected=corrected,
        fingerprint=mark,
        simulated=data.simulated,
        message="\n".join(lines),
    )


def _compare(
    theirs: dict[str, Any], ours: dict[str, Any], corrections: list[Correction]
) -> tuple[list[str], list[Corrected]]:
    """The differences that no correction explains, and those that one does."""
    unexplained, corrected = [], []
    for place, stated in theirs.items():
        if place in ours and _same(stated, ours[place]):
            continue
        now, figure = ours.get(place), place.replace("/figures/", "/", 1)
        if reason := next((each.reason for each in corrections if each.covers(figure)), None):
            corrected.append(Corrected(figure, stated, now, reason))
        else:
            unexplained.append(f"{place}: the report has {_brief(stated)}, the data give {_brief(now)}")
    return unexplained, corrected


def _corrected_lines(corrected: list[Corrected], most: int | None) -> Iterator[str]:
    by_reason: dict[str, list[str]] = {}
    # The least deeply nested come first, since they are the ones that a paper quotes.
    for each in sorted(corrected, key=lambda each: each.figure.count("/")):
        line = f"{each.figure}: was {_brief(each.stated)}, is now {_brief(each.now)}"
        by_reason.setdefault(each.reason, []).append(line)
    for reason, lines in by_reason.items():
        yield f"Corrected: {reason}"
        yield from (f"  {line}" for line in _first(lines, most))


def _first(lines: list[str], most: int | None) -> list[str]:
    if most is None or len(lines) <= most:
        return lines
    how = either(command=" (`crowdlens bundle verify --all` lists them)", python="", form="")
    return [*lines[:most], f"... and {len(lines) - most:,} more{how}"]


def _without_sentences(figures: dict[str, Any]) -> dict[str, Any]:
    return {
        place: value
        for place, value in figures.items()
        if not (isinstance(value, str) and place.endswith(_SENTENCES))
    }


def _figures(report: Report) -> dict[str, Any]:
    sections = report.model_dump(mode="json")["sections"]
    return dict(_leaves({section["key"]: {"figures": section["figures"]} for section in sections}, ""))


def _everything(report: Report) -> dict[str, Any]:
    """Every value in a report by its place, figures first."""
    whole = report.model_dump(mode="json")
    whole["about"].pop(FINGERPRINT, None)
    keys = [section["key"] for section in whole["sections"]]
    parts = dict(zip(keys, whole["sections"], strict=True))
    return _figures(report) | dict(_leaves(parts, "")) | dict(_leaves(whole | {"sections": keys}, ""))


def _leaves(value: Any, place: str) -> Iterator[tuple[str, Any]]:
    if isinstance(value, dict | list):
        for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
            name = str(key) if str(key).isprintable() and "/" not in str(key) else repr(key)
            yield from _leaves(inner, f"{place}/{name}" if place else name)
    else:
        yield place, value


def _is_number(value: Any) -> bool:
    return type(value) is float or (type(value) is int and abs(value) < 2**63)


def _same(one: Any, other: Any) -> bool:
    if _is_number(one) and _is_number(other):
        return math.isclose(one, other, rel_tol=RELATIVE, abs_tol=ABSOLUTE)
    return bool(one == other)


def _brief(value: Any) -> str:
    written = "nothing" if value is None else repr(value)
    return written if len(written) <= 80 else f"{written[:77]}..."
