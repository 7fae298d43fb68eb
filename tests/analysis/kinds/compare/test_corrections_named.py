import pytest

from tests.support.results import sections
from tests.support.studies import make_study


@pytest.mark.slow
def test_the_methods_name_the_correction_that_the_table_of_reasons_has(cli):
    study = make_study("compare-explanations", documents=20)
    cli("simulate", study.slug, "--workers", 12, "--seed", 1)
    report = sections(cli, study.slug)
    assert len(report["reasons"]["figures"]["p_holm"]) == 5
    methods = " ".join(report["methods"]["paragraphs"])
    assert "Holm's correction covers the 5 tests of reasons; other tests stand alone." in methods
