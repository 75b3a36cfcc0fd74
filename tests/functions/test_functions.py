import pyspark
import pytest

from tests.functions import catalog
from tests.functions.fuzzer import fuzz, start_spark


@pytest.fixture(scope="module")
def fuzzing_spark(tmp_path_factory):
    with start_spark(tmp_path_factory.mktemp("fuzzing")) as spark:
        yield spark


@pytest.mark.parametrize("count", [2000, pytest.param(100_000, marks=pytest.mark.long)])
def test_random_expressions_agree_with_spark(fuzzing_spark, count):
    report = fuzz(fuzzing_spark, first_seed=0, count=count)
    assert report.checked >= count
    assert not report.differences, "\n".join(report.differences[:50])


@pytest.mark.long
@pytest.mark.skipif(not pyspark.__version__.startswith("4.1."), reason="the page is of Spark 4.1")
def test_sparks_examples_agree_and_the_page_is_current(fuzzing_spark, tmp_path):
    findings = catalog.survey(fuzzing_spark, tmp_path)
    assert [problem for finding in findings.values() for problem in finding.problems] == []
    assert sum(finding.status == catalog.NATIVE for finding in findings.values()) >= 350
    assert catalog.page(findings) == catalog.PAGE.read_text(encoding="utf-8")
