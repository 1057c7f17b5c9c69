import pytest

from inspection.cell.judging import judge
from inspection.cell.log import verdict_line
from inspection.cell.messages import Cycle, Report, Result
from inspection.domain.finding import Finding
from inspection.domain.verdict import Verdict

CYCLE = Cycle(5, 1, "p", "", "m", ("preprocess", "cnn"))


def accept_anything(findings, part):
    return Verdict(part, "accept", 0.1, ",".join(findings))


def reports(**models):
    return {stage: Report(5, model, Finding(stage)) for stage, model in models.items()}


def test_only_the_stages_of_the_cycle_are_judged():
    judgement = judge(CYCLE, reports(preprocess="m", cnn="m", features="x"), "m", accept_anything)
    assert judgement.verdict == Verdict("p", "accept", 0.1, "preprocess,cnn")
    assert not judgement.lost


@pytest.mark.parametrize(
    ("models", "reason"),
    [
        ({"preprocess": "m"}, "no answer in time from cnn"),
        ({}, "no answer in time from preprocess"),
        ({"preprocess": "m", "cnn": "other"}, "cnn used another model than the cycle's"),
    ],
)
def test_a_missing_stage_or_another_hash_is_an_error(models, reason):
    judgement = judge(CYCLE, reports(**models), "m", accept_anything)
    assert judgement.verdict == Verdict.error("p", reason)
    assert judgement.lost


def test_a_name_cannot_forge_a_verdict_in_the_log():
    name = "a\nverdict=accept.png"
    line = verdict_line(Result(5, "m", "", Verdict(name, "reject", 2.0, name)))
    assert line.startswith("verdict=reject score=2.000 key=5 ")
    assert line.count("verdict=") == 1
    assert "\n" not in line
