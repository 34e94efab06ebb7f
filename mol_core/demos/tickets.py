"""Simulated support tickets, put together at random from model-written phrases."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

# Each subject's things, and what can be wrong with them: first what can wait, then what cannot.
SUBJECTS = (
    (
        ("the checkout", "our payment page", "the card reader", "the online shop"),
        ("has a typo in its footer", "shows an old logo", "could use a larger font"),
        ("rejects every card", "charges customers twice", "crashes on each order"),
    ),
    (
        ("the login", "my account", "the admin console", "single sign-on"),
        ("still lists my former address", "needs a new profile picture", "lacks a dark theme"),
        ("locks everyone out", "was taken over by a stranger", "exposes private passwords"),
    ),
    (
        ("the database", "the nightly backup", "our file server", "the monthly report"),
        ("sorts names oddly", "would be nicer with colors", "should be renamed someday"),
        ("lost all recent records", "is corrupted beyond repair", "keeps deleting invoices"),
    ),
)
OPENINGS = ("", "", "Hello, ", "Hi team, ", "Good morning. ", "Just noticed: ", "Again: ")
TIMES = ("", "since Monday", "after the update", "on my laptop", "at our second office", "today")
# From the calmest to the most alarmed. People of either kind of ticket use them all.
ENDINGS = (
    *("No rush.", "Whenever you find time.", "Just a thought.", "Thanks in advance."),
    *("", "Any idea why?", "Please have a look."),
    *("Customers are complaining.", "We cannot work like this.", "Please call me right now!"),
)
# The chance that a ticket is urgent, if its problem can wait and if it cannot.
URGENT = (0.06, 0.85)
# The intent of each of those problems, in their order.
INTENTS = (
    *("fix wording", "update branding", "change font", "payment failure", "double charge", "crash"),
    *("change address", "change picture", "request theme", "lockout", "takeover", "data leak"),
    *("fix sorting", "request colors", "rename", "data loss", "corruption", "lost invoices"),
)
# The share of tickets that name a second problem, which is as likely to be the one that counts.
MIXED = 0.15


def _message(
    rng: np.random.Generator, things: Sequence[str], problems: Sequence[str], ending: str
) -> str:
    story = " ".join(filter(None, map(rng.choice, (things, problems, TIMES))))
    return f"{rng.choice(OPENINGS)}{story[0].upper()}{story[1:]}. {ending}".strip()


def _table(
    rng: np.random.Generator, found: list[tuple[str, str]], target: str, labels: int
) -> pd.DataFrame:
    table = pd.DataFrame(found, columns=["message", target])
    return table.assign(**{target: table[target].where(rng.permutation(len(found)) < labels)})


def tickets(labels: int = 120, rows: int = 2000, seed: int = 0) -> pd.DataFrame:
    rng, found = np.random.default_rng(seed), []
    for _ in range(rows):
        things, *problems = SUBJECTS[rng.integers(len(SUBJECTS))]
        grave = int(rng.random() < 0.35)
        urgent = rng.random() < URGENT[grave]
        ending = ENDINGS[rng.binomial(len(ENDINGS) - 1, 0.62 if urgent else 0.38)]
        found.append(
            (_message(rng, things, problems[grave], ending), "urgent" if urgent else "routine")
        )
    return _table(rng, found, "priority", labels)


def intents(labels: int = 400, rows: int = 2000, seed: int = 0) -> pd.DataFrame:
    rng, found = np.random.default_rng(seed), []
    each = [(things, problem) for things, mild, grave in SUBJECTS for problem in mild + grave]
    for _ in range(rows):
        named = rng.choice(len(each), 1 + (rng.random() < MIXED), replace=False)
        problem = ", and it ".join(each[at][1] for at in named)
        text = _message(rng, each[named[0]][0], [problem], rng.choice(ENDINGS))
        found.append((text, INTENTS[rng.choice(named)]))
    return _table(rng, found, "intent", labels)
