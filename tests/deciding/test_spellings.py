"""A decision comes back whole from its keywords, its flags and its address."""

import re
import shlex
import zipfile

import numpy as np
import pytest

from mol_core import InputError
from mol_core.cli import build_parser, main
from mol_core.deciding import spellings
from mol_core.deciding.decision import Decision
from mol_core.page.view import View
from mol_core.study.choice import assessment_of
from mol_core.study.study import evaluator_of, record_of
from tests.choices import bundle
from tests.simulations import clinic, quick

SITES = {"north": "-a,b=1, c", "south": "s&t 'u' \"v\"+%20"}
RULES = [
    "recall>=0.61 by site",
    "precision>=1/3 of no where sex=f|m",
    "selection_rate_ratio>=55% by sex",
    "money(5,1e-07)<=4000",
    "accuracy>=0.1 and <=0.9999999999999999",
]
LOCKS = ["count,1,-Infinity,12,lock", "recall,0,0.25,Infinity,lock", "risk,2,0.1,0.7,brush"]


@pytest.fixture(scope="module")
def study():
    table = clinic(500, 900).replace({"site": SITES})
    return quick(table, target="sick", per="site", per_class=True, ignore="sex", max_models=20)


def drawn(study, rng):
    """Keywords of `Study.choice`, each present about half of the time."""

    def some(items):
        return [item for item in items if rng.random() < 0.5]

    keywords = {
        "scalarizer": "max",
        "scale": str(rng.choice(["range", "excess", "raw"])),
        "limits": {name: rng.lognormal() for name in some(study.names)},
        "locks": some(LOCKS),
        "costs": (rng.lognormal(), 0, 0.5)[: rng.integers(2, 4)],
        "rules": some(RULES),
        "confidence": [None, rng.uniform(0.6, 0.99)][rng.integers(2)],
        "positive": str(rng.choice(["yes", "no"])),
        "review_label": "-ask & see",
    }
    weights = {name: rng.random() for name in (study.names[0], *some(study.names))}
    goal = [{}, {"weights": weights}, {"best": "f1 by site"}][rng.integers(3)]
    cut = ["", f"-at-{rng.random()}", f"-at-{rng.random() * 1e-5}-to-0.9"][rng.integers(3)]
    return {"id": rng.choice(study.front.model) + cut} | goal | dict(some(keywords.items()))


def test_each_spelling_gives_the_decision_back(study):
    record, rng, seen = record_of(study), np.random.default_rng(0), set()
    for _ in range(200):
        keywords = drawn(study, rng)
        chosen = assessment_of(study.choice(**keywords))
        decision = chosen.decision
        seen |= {key for key, value in vars(decision).items() if value != getattr(Decision(), key)}

        again = study.choice(**spellings.as_keywords(record, decision))
        assert assessment_of(again).decision == decision, keywords

        line = shlex.join(["scores", "study", *spellings.as_flags(record, decision)])
        flags = vars(build_parser().parse_args(shlex.split(line)))
        assert spellings.from_flags(record, flags) == decision, line

        address = str(View.of(chosen))
        assert View(address).chosen(evaluator_of(study)).decision == decision, address
    assert seen == set(vars(Decision()))


@pytest.mark.parametrize(
    "asked",
    [
        {},
        {
            "weights": {"-a,b=1, c/yes": 3, "-a,b=1, c/no": 1},
            "scalarizer": "max",
            "scale": "excess",
        },
        {"limits": {"-a,b=1, c/yes": 0.6}},
        {"rules": RULES[:1], "best": "money(5,1)", "confidence": 0.8, "costs": (5, 1)},
        {"rules": ["recall>=0.7"], "best": "precision", "positive": "no"},
    ],
)
def test_the_cards_command_is_the_decision_and_picks_the_same_without_its_answer(
    study, asked, tmp_path, capsys
):
    choice = study.pick(**asked)
    card = bundle(choice).read("MODEL_CARD.md").decode()
    flags = shlex.split(re.search(r"paretoscope check STUDY new.csv (.*)", card)[1])
    assert flags[0] == f"--answer={choice.id}"
    study.save(folder := tmp_path / "study")
    for given in (flags, flags[1:]):
        assert main(["scores", str(folder), *given]) == 0
        assert f"Measured model {choice.id}," in capsys.readouterr().err
    assert main(["export", str(folder), *flags, "--out", str(tmp_path / "again.zip")]) == 0
    assert zipfile.ZipFile(tmp_path / "again.zip").read("MODEL_CARD.md").decode() == card


def test_the_class_sought_is_that_of_each_measure_that_names_none(study):
    sought = study.pick(rules="recall>=0.7", best="precision", positive="no", costs=(3, 1))
    named = study.pick(rules="recall>=0.7 of no", best="precision of no")
    assert sought.id == named.id != study.pick(rules="recall>=0.7", best="precision").id
    assert list(sought.rules.rule) == ["recall>=0.7 of no"]
    assert {"recall of no", "money(3,1) of no"} <= set(sought.scores().measure)


@pytest.mark.parametrize(
    ("keywords", "advice"),
    [
        ({"costs": (1, -1)}, "two numbers of 0 or more"),
        ({"costs": 5}, "two numbers of 0 or more"),
        ({"positive": "maybe"}, "not a class"),
        ({"locks": ["recall,0"]}, "copy it whole"),
        ({"weights": {"east": 1}}, "not an objective"),
    ],
)
def test_a_bad_part_says_how_to_mend_it(study, keywords, advice):
    with pytest.raises(InputError, match=advice):
        study.choice(study.pick().id, **keywords)


def test_a_lock_of_the_page_is_never_dropped_in_silence(study, tmp_path, capsys):
    study.save(tmp_path / "s")
    assert main(["scores", str(tmp_path / "s"), "--lock", LOCKS[0]]) == 2
    assert "give a rule in its place" in capsys.readouterr().err
