"""The Python client, against a real server."""

import io
import re
import shutil
import subprocess
import sys
from contextlib import suppress
from types import SimpleNamespace

import httpx
import numpy as np
import pandas as pd
import pyarrow
import pytest

from analysis.rendering.files import table_as_csv
from annotation import wording
from annotation.arguments import options_of
from annotation.importing.arguments import AnswerImport, DocumentImport, VersionImport
from annotation.lifecycle.arguments import LateSystem
from annotation.model_judge.arguments import Judging
from crowdlens.admin.advice import FIELDS
from crowdlens.client import Client, CrowdlensError, CrowdlensWarning, Report, connection, progress, resources
from crowdlens.client.frames import as_records
from crowdlens.client.replies import Job, Status
from explanations.arguments import Training
from tests.analysis.reports.specimen import specimen
from tests.support.installation import ROOT, Installation
from tests.support.servers import free_port

slow = pytest.mark.slow
pytestmark = pytest.mark.filterwarnings("ignore::crowdlens.client.CrowdlensWarning")


@pytest.fixture(scope="module")
def site(tmp_path_factory, migrated_sqlite):
    folder = tmp_path_factory.mktemp("client")
    shutil.copytree(migrated_sqlite, folder / "home")
    with Installation(folder) as site:
        site.token = site.run("token", "create", "ada", "--new-user").stdout.strip()
        site.serve()
        yield site


@pytest.fixture
def api(site):
    with Client(site.url, site.token, progress=False) as client:
        yield client


def test_it_loads_neither_django_nor_pandas():
    script = "import sys, crowdlens.client; print({'django', 'pandas'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script], cwd=ROOT, text=True).strip() == "set()"


def test_a_frames_values_become_json_without_loss():
    frame = pd.DataFrame(
        {
            "id": [2**60 + 1, 7],
            "score": pd.array([3, None], dtype="Int64"),
            "share": [np.nan, 0.25],
            "when": pd.to_datetime(["2026-03-02T09:30:00Z", None]),
            "words": [np.array(["a", "b"]), {"c"}],
            5: pd.Categorical(["NA", None]),
        }
    ).set_index("id")
    first = {"id": 2**60 + 1, "score": 3, "share": None, "when": "2026-03-02T09:30:00+00:00"}
    assert as_records(frame) == [
        first | {"words": ["a", "b"], "5": "NA"},
        {"id": 7, "score": None, "share": 0.25, "when": None, "words": ["c"], "5": None},
    ]
    assert as_records(pyarrow.table({"text": ["a"]})) == as_records({"text": ["a"]}) == [{"text": "a"}]


@pytest.mark.parametrize(
    ("data", "said"),
    [
        (pd.DataFrame([["a", "b"]], columns=["text", "text"]), "several columns called “text”"),
        (pd.DataFrame({"text": []}), "no rows"),
        (["a text"], "Row 1 is a str"),
        ({"text": "a text"}, "a list of rows"),
    ],
)
def test_what_is_no_table_is_refused(data, said):
    with pytest.raises(CrowdlensError, match=said):
        as_records(data)


@slow
def test_the_example_in_the_docs_runs(site, monkeypatch, capsys):
    monkeypatch.setenv("CROWDLENS_URL", site.url + "/")
    monkeypatch.setenv("CROWDLENS_TOKEN", site.token)
    monkeypatch.chdir(ROOT)
    made = {}
    exec(re.search(r"```python\n(.*?)```", (ROOT / "docs/api.md").read_text(), re.DOTALL)[1], made)
    study, report = made["study"], made["report"]
    assert "Import documents into films" in capsys.readouterr().err
    assert len(made["answers"]) == study.status()["answers"]["kept"] >= 20
    assert "(simulated)" in repr(report)
    assert re.fullmatch(
        r'<iframe sandbox [^<>]*srcdoc="[^"<>]*&lt;svg[^"<>]*"></iframe>', report._repr_html_()
    )
    assert Status.__annotations__.keys() <= study.wait().keys()
    assert Job.__annotations__.keys() <= made["client"].get("jobs/1/").keys()


@slow
def test_answers_are_those_that_the_report_rests_on(api):
    given = pd.DataFrame(
        [
            {"item": f"00{item}", "worker": worker, "label": "01" if item % 2 or worker == "c" else "1"}
            for item in range(6)
            for worker in "abc"
        ]
    )
    assert api.import_answers("earlier", given, template="label")["added"] == 18
    study = api.study("earlier")
    ids = [answer["id"] for answer in api.each(study.route + "answers/", limit=5)]
    api.post(study.route + "answers/decide/", answers=ids[:2], action="exclude")
    kept, report = study.answers(), study.report()
    assert (len(ids), len(study.answers(everything=True))) == (18, 18)
    assert kept[["item", "label"]].values.tolist() == given[["item", "label"]].values.tolist()[2:]
    assert report.figures["flow"]["analysed"] == len(kept)


def test_a_reports_tables_are_those_written_for_a_paper():
    report = specimen(simulated=True)
    frames = Report(report.model_dump(mode="json"), str).tables
    for section in report.sections:
        for table in section.tables:
            frame = frames[f"{section.key}-{table.key}"]
            written = pd.read_csv(io.BytesIO(table_as_csv(table, simulated=True)))
            assert list(frame.columns) == list(written.columns)
            for column in frame.select_dtypes("number"):
                assert np.allclose(frame[column], written[column], equal_nan=True)
    assert any(column.endswith(": low") for frame in frames.values() for column in frame)


@slow
@pytest.mark.parametrize("largest", [10, 10_000])
def test_documents_and_labels_meet_by_the_frames_index(api, monkeypatch, largest):
    monkeypatch.setattr(resources, "LARGEST_BODY", largest)
    frame = pd.DataFrame({"text": ["A\u2028b 😀", "=1+1", "007"], "label": ["x", "y", "z"]}, index=[0, 5, 2])
    corpus = api.corpus(f"frame-{largest}")
    corpus.add_documents(frame[["text"]])
    corpus.add_labels(frame[["label"]].sort_index())
    stored = corpus.documents().set_index("id")[["text", "label"]]
    assert stored.to_dict("index") == frame.rename(index=str).to_dict("index")


@slow
def test_a_single_column_and_an_index_of_names_will_do(api):
    frame = pd.DataFrame({"review": ["Good film.", "Bad film."], "verdict": ["pos", "neg"]}, index=["b", "a"])
    corpus = api.corpus("columns")
    corpus.add_documents(frame["review"])
    corpus.add_labels(frame["verdict"].sort_index())
    assert corpus.documents().set_index("id")["label"].to_dict() == {"b": "pos", "a": "neg"}
    with pytest.warns(CrowdlensWarning, match="different text") as caught:
        corpus.add_documents([{"id": "a", "text": "Another."}])
    assert caught[0].filename == __file__
    assert as_records(pd.DataFrame({"ID": ["a"]}), index_names_rows=True) == [{"ID": "a"}]


@slow
def test_refusals_name_their_cause_and_leave_nothing(api, site):
    corpus = api.corpus("trial")
    assert corpus.add_documents([{"text": "Fine."}], dry_run=True)["added"] == 1
    with pytest.raises(CrowdlensError, match="text"):
        corpus.add_documents([{"a": 1, "b": 2}])
    assert "label" in [each["name"] for each in api.each("templates/")]
    assert "trial" not in [each["name"] for each in api.each("corpora/")]

    corpus.add_documents([{"text": "Fine.", "label": "a"}, {"text": "Poor.", "label": "b"}])
    with pytest.raises(CrowdlensError) as refused:
        api.create_study("trial", "label", corpus, colour="red")
    assert "colour" in refused.value.fields
    with pytest.warns(CrowdlensWarning, match="No reward is set"):
        study = api.create_study("trial", "label", corpus)
    with pytest.raises(CrowdlensError, match="draft"):
        study.wait()
    assert study.launch().startswith(site.url)
    assert study.answers().empty and "label" in study.answers()
    with pytest.raises(CrowdlensError, match="not complete after"):
        study.wait(timeout=0.01)
    with pytest.raises(CrowdlensError) as refused:
        Client(site.url, "wrong").get("studies/")
    assert refused.value.code == "not_authenticated"


@slow
def test_a_call_whose_reply_is_lost_makes_one_thing(api, monkeypatch):
    monkeypatch.setattr(connection, "PAUSES", (0,))
    replies = []

    def lose_the_first(reply):
        replies.append(reply.status_code)
        if len(replies) == 1:
            raise httpx.ReadError("lost")

    api.http.event_hooks = {"response": [lose_the_first]}
    assert api.post("corpora/", name="once")["name"] == "once"
    assert replies == [201, 201]
    with pytest.raises(CrowdlensError, match="crowdlens serve"):
        Client(f"http://127.0.0.1:{free_port()}", "token").get("studies/")


@slow
def test_advice_can_be_typed_as_it_is_given(api):
    given = [{"item": item, "worker": "a", "star count": item % 5 + 1} for item in range(6)]
    with pytest.raises(CrowdlensError) as refused:
        api.import_answers("stars", given, template="rate")
    assert str(refused.value).endswith(
        'Choose one with columns={"quality": "HEADER"}. For dimensions of your own, use '
        'dimensions=["star count"] with scale="MIN..MAX", or `settings`.'
    )
    done = api.import_answers("stars", given, template="rate", dimensions=["star count"], scale="1..5")
    assert done["added"] == 6


def test_every_keyword_that_a_message_names_is_a_field_of_the_api():
    models = (AnswerImport, DocumentImport, VersionImport, Training, Judging, LateSystem)
    fields = {name: option for model in reversed(models) for name, option in options_of(model).items()}
    with wording.using(wording.PYTHON):
        for flag in FIELDS:
            keyword, _, value = wording.option(flag).strip("`").partition("=")
            assert (fields[keyword].type == "boolean") == (value in ("True", "False")), flag
            if keyword == flag.replace("-", "_"):
                assert (fields[keyword].type == "array") == ("=[" in wording.option(flag, "a")), flag
        assert wording.option("human", keyword="humans") == "`humans`"
        assert wording.option("map", 'say "é"=', quoted=True) == r'map=["say \"é\"="]'


@slow
def test_a_second_frame_is_added_and_its_labels_cannot_go_astray(api):
    first, second = pd.DataFrame({"said": ["One.", "Two."]}), pd.DataFrame({"said": ["Three.", "Four."]})
    corpus = api.corpus("twice")
    assert [corpus.add_documents(first)["added"] for _ in range(2)] == [2, 0]
    with pytest.warns(CrowdlensWarning, match="numbered instead"):
        assert [corpus.add_documents(second)["added"] for _ in range(2)] == [2, 0]
    with pytest.raises(CrowdlensError, match="wrong texts"):
        corpus.add_labels(pd.DataFrame({"label": ["a", "b"]}))
    corpus.add_labels(pd.DataFrame({"doc_id": [2, 3], "label": ["a", "b"]}))
    assert corpus.documents()[["id", "text", "label"]].fillna("").values.tolist() == [
        ["0", "One.", ""],
        ["1", "Two.", ""],
        ["2", "Three.", "a"],
        ["3", "Four.", "b"],
    ]
    with pytest.warns(CrowdlensWarning, match="numbered instead"):
        assert api.corpus("joined").add_documents(pd.concat([first, second]))["added"] == 4


def test_a_notebooks_bar_follows_the_total_and_shows_a_failure(monkeypatch):
    widget = SimpleNamespace(layout=SimpleNamespace())

    class WithWidget(progress.tqdm):
        container = SimpleNamespace(children=[None, widget, None])

    monkeypatch.setattr(progress, "tqdm", WithWidget)
    with suppress(CrowdlensError), progress.Bar("Import", shown=True) as bar:
        bar.show(3, 40)
        raise CrowdlensError("It failed.")
    assert (widget.max, widget.bar_style) == (40, "danger")
