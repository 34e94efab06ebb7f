import numpy as np
import pytest

from mol_core import InputError, Rule
from mol_core.deciding.rules import rule_from

NAMES = [
    "sex",
    ">50K",
    "<=50K",
    "a by b",
    "x and y=1",
    'say "hi"',
    "a|b",
    " edge ",
    "of",
    "é\n",
    "\\",
]


@pytest.mark.parametrize(
    ("text", "rule"),
    [
        ("recall>=0.9 by sex", Rule("recall", at_least=0.9, by="sex")),
        (
            " recall >= 57% by country of birth",
            Rule("recall", at_least=0.57, by="country of birth"),
        ),
        ("selection_rate<=200/5000", Rule("selection_rate", at_most=0.04)),
        ("precision>=.5 of <=50K", Rule("precision", at_least=0.5, of_class="<=50K")),
        ("bias>=-1 and <=2e0", Rule("bias", at_least=-1, at_most=2)),
        ("money_gap(500,20)<=9 by a", Rule("money_gap(500,20)", at_most=9, by="a")),
        (
            "mae<=3 where job=arts and crafts|tax and site=north",
            Rule("mae", at_most=3, rows={"job": ["arts and crafts", "tax"], "site": ["north"]}),
        ),
    ],
)
def test_a_rule_is_read_from_text(text, rule):
    assert rule_from(text) == rule


def test_any_names_survive_being_written_and_read():
    rng = np.random.default_rng(0)
    for _ in range(300):
        a, b, c, d, e, f = (NAMES[at] for at in rng.permutation(len(NAMES))[:6])
        rule = Rule("recall", at_least=0.1, of_class=a, by=b, rows={c: [d, e], f: [a]})
        assert rule_from(str(rule)) == rule, str(rule)


@pytest.mark.parametrize(
    ("text", "advice"),
    [
        ("recal>=0.9", "no measure 'recal'; use accuracy"),
        ("recall", "needs a number"),
        ("recall>0.9", "with >= or <="),
        ("recall by sex>=0.9", "needs a number"),
        ("recall>=90", "write 0.9, or in text 90%"),
        ("recall>=1/0", "needs a number"),
        ("recall>=0.9 and <=0.1", "swap them"),
        ("recall>=0.9 and >=0.1", "two bounds on one side"),
        ("recall_gap<=0.1", "say which"),
        ("recall_gap>=0.1 by sex", "a gap at most"),
        ("bias_ratio>=0.8 by sex", "use bias_gap"),
        ("rmse<=1 where north", "write where COLUMN=VALUE"),
    ],
)
def test_a_bad_rule_says_how_to_mend_it(text, advice):
    with pytest.raises(InputError, match=advice):
        rule_from(text)
