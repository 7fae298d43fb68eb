"""How a comparison was made and analysed, in sentences for a paper. `found` holds the report's figures."""

from typing import Any

from analysis.reports.claims import points
from analysis.reports.data import StudyData
from analysis.reports.description import (
    EXPLAINS_A_LABEL,
    Description,
    Figures,
    choices,
    from_sources,
    scope_sentences,
)
from analysis.reports.options import ReportOptions
from analysis.reports.wording import count, listing, percent, sentences
from annotation.kinds.compare.marks import MOST_SENTENCES
from annotation.kinds.compare.protocol import CompareProtocol


def describe(
    data: StudyData, protocol: CompareProtocol, options: ReportOptions, found: Figures
) -> Description:
    relative = {"4.2.2": "Relative"}
    sides = choices(["A", "B", "tie"] if protocol.allow_tie else ["A", "B"])
    criteria = {
        "preference": relative | sides | {"4.3.7": protocol.prompt, "4.3.8": "Relative quality estimation"}
    }
    if protocol.ask_source:
        guesses = choices(["human", "computer"]) | {"4.3.8": "Output classification or labelling"}
        criteria["source"] = relative | guesses
    by_people = protocol.shows_words and any(source.human for source in data.sources)
    return Description(
        task=_task(data, protocol, found),
        aggregation=_aggregation(found),
        statistics=_statistics(options, found),
        eligible=("highlights by people",) if protocol.highlighted_only and by_people else (),
        rules=("same_answer",),
        criteria=criteria,
        replies=EXPLAINS_A_LABEL if protocol.shows_words else {},
    )


def _task(data: StudyData, protocol: CompareProtocol, found: Figures) -> str:
    asked = ["guessed for each whether a human or a computer had made it"] if protocol.ask_source else []
    asked.append("chose the better one" + (" or a tie" if protocol.allow_tie else ""))
    if protocol.reasons:
        asked.append("could give reasons")
    opening = f"Workers saw pairs of {protocol.shows}{from_sources(data)}. They {listing(asked)}."
    if data.imported:
        return opening
    return sentences(
        opening,
        "Sources were hidden, and left and right were balanced.",
        _display(protocol, found["form"]) if found.get("form") else "",
    )


def _display(protocol: CompareProtocol, form: dict[str, Any]) -> str:
    stop_words = (
        "" if protocol.stop_language == "none" else f", without stop words ({protocol.stop_language})"
    )
    if protocol.unit == "occurrences":
        said = ["Every occurrence of a chosen word was marked."]
    elif protocol.unit == "sentences":
        said = [
            "Whole sentences were marked, at most a third of a text's and at most "
            f"{MOST_SENTENCES}: those that best held each source's words{stop_words}."
        ]
        if protocol.match_lengths and form["pairs"]:
            said.append(
                "Up to three of a computer's could give way to its next best, to match a person's in form."
            )
    else:
        said = [f"Each chosen word was marked once{stop_words}."]
    if protocol.match_lengths and protocol.unit != "occurrences" and form["same_source_pairs"]:
        said.append("Where two people of one source met, the longer explanation was thinned to the shorter.")
    if protocol.match_lengths and protocol.unit != "occurrences" and form["pairs"]:
        said.append("The rule for a computer that ran short was to thin the person's, by at most a half.")
    if form["pairs"]:
        unit = "sentences" if protocol.unit == "sentences" else "distinct words"
        said.append(
            f"Person and computer had equally many {unit} in {percent(form['matched_share'])} of their "
            f"{count(form['pairs'], 'pair')}."
        )
    if form["form_alone"] is not None:
        said.append(
            f"The best of four rules on form alone named the person in {percent(form['form_alone'])}."
        )
    return sentences(*said)


def _aggregation(found: Figures) -> str:
    preference, ranking, design = found.get("preference", {}), found.get("ranking", {}), found["design"]
    said = []
    if found.get("identifiability"):
        said.append(
            "Identifiability is the share of answers with both sources right, less the share expected "
            "from the frequencies of true and guessed pair types."
        )
    if preference:
        said.append("Preference is the share of comparisons won.")
    if ranking.get("fits"):
        said.append("Sources were ranked with a Bradley-Terry model, and each pair was also tested directly.")
    elif "fits" in ranking:
        said.append("A Bradley-Terry model did not fit, so each pair of sources was tested directly.")
    if preference.get("ties") or ranking.get("ties"):
        said.append("A tie counts half.")
    if design.get("one_way_pairs", 0) < design.get("pairs", 0):
        said.append("Where a pair of sources was shown both ways round, the two were weighted evenly.")
    if design.get("one_way_pairs"):
        said.append(
            f"{design['one_way_pairs']:,} of {design['pairs']:,} pairs are on record one way round only."
        )
    return sentences(*said)


def _statistics(options: ReportOptions, found: Figures) -> str:
    families = []
    if pairs := len(found.get("ranking", {}).get("contrasts", ())):
        families.append(f"the {pairs:,} pairs of sources")
    if (rows := len(found.get("preference", {}).get("by_source", ()))) > 1:
        families.append(f"the {rows:,} tests of a computer against people")
    # The tests for these raters are made even where there are too few to speak for others.
    tested = found.get("reasons", {}).get("these_raters", {}).get("p_holm", {}).values()
    if (reasons := sum(p is not None for p in tested)) > 1:
        families.append(f"the {reasons:,} tests of reasons")
    corrected = f"Holm's correction covers {listing(families, 'and, separately,')}; other tests stand alone."
    return sentences(
        scope_sentences(found),
        corrected if families else "Each test stands alone, without a correction.",
        "The absence of an effect is claimed only after two one-sided tests within a margin of "
        f"{points(options.margin_of_shares)}.",
    )
