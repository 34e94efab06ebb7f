"""The reasons for a choice's answers on a table: as numbers, and in plain words."""

from functools import cached_property
from numbers import Integral

import numpy as np
import pandas as pd

from mol_core.analysis.reasons.shares import BASE, Explainer
from mol_core.analysis.reasons.words import word_shares
from mol_core.errors import InputError, Option
from mol_core.learning.models.builtin import BuiltIn
from mol_core.measures.evaluator import Evaluator
from mol_core.problem.values import value_of
from mol_core.record.joint_classes.calibration import score_note

WORDS_NAMED = 3
# A smaller share is rounding, beside the row's largest.
NOTHING = 1e-9


class Reasons:
    """Of the rows of a clean frame. Among more classes than two, each row's predicted one's."""

    def __init__(
        self, evaluator: Evaluator, model: int, frame: pd.DataFrame, positive: object = None
    ) -> None:
        self.explainer, self.frame = Explainer(evaluator, model, positive), frame
        self.record, self.encoder = evaluator.record, evaluator.record.encoder
        self.outputs = np.zeros(len(frame), dtype=int)
        if len(self.record.summary.classes) > 2:
            self.outputs = evaluator.store.predict([model], frame)[..., 0].argmax(axis=1)
        self.shares = self.explainer.shares(frame, self.outputs)

    @cached_property
    def words(self) -> dict[str, list[dict[str, float]]]:
        """By column of free text, each row's words with their shares."""
        explainer, joint, found = self.explainer, self.explainer.joint, {}
        for at, part in enumerate(self.encoder.words, len(self.encoder.plain)):
            name, slopes = part.column.name, part.start
            if isinstance(joint, BuiltIn):
                slopes = joint.features.linear_slopes(explainer.parameters[0])
                slopes = slopes[self.encoder.span(name)]
            own = explainer.factor * slopes.T[self.outputs]
            found[name] = word_shares(part, self.frame[name], own, self.shares[:, at])
        return found

    def table(self, *, words: bool = False) -> pd.DataFrame:
        """With `words`, a text's column keeps what no word has: nothing, unless it has no word."""
        table = pd.DataFrame(self.shares, columns=self.encoder.names)
        table.insert(table.shape[1], BASE, self.explainer.base[self.outputs], allow_duplicates=True)
        for name, rows in self.words.items() if words else ():
            own = pd.DataFrame(rows, index=table.index).fillna(0.0)
            table[name] -= own.sum(axis=1)
            table = pd.concat([table, own.add_prefix(f"{name}: ")], axis=1)
        return table

    def sentences(self, count: int) -> pd.DataFrame:
        """`reason.1` to `reason.COUNT`, the largest first. A column that adds nothing is none."""
        sizes = np.abs(self.shares)
        order = np.argsort(-sizes, axis=1, kind="stable")[:, :count]
        cells = [self.frame[name].tolist() for name in self.encoder.names]
        rows = [
            [
                self._sentence(row, at, cells[at][row])
                for at in own.tolist()
                if sizes[row, at] > NOTHING * sizes[row, own[0]]
            ]
            for row, own in enumerate(order)
        ]
        found = pd.DataFrame(rows, dtype="str").reindex(columns=range(count)).astype("str")
        return found.rename(columns=lambda at: f"reason.{at + 1}")

    def _sentence(self, row: int, at: int, cell: object) -> str:
        column, share = self.encoder.parts[at].column, self.shares[row, at]
        fact = "is empty" if pd.isna(cell) else f"is {value_of(cell, column)}"
        if column.free_text and not pd.isna(cell):
            own = {word: s / share for word, s in self.words[column.name][row].items()}
            named = sorted((word for word in own if own[word] > 0), key=own.__getitem__)[::-1]
            fact = "has " + (", ".join(f"“{word}”" for word in named[:WORDS_NAMED]) or "no word")
        return (
            f"{column.name} {fact}, which {'raises' if share > 0 else 'lowers'} {self._about(row)}"
        )

    def _about(self, row: int) -> str:
        if not (classes := self.record.summary.classes):
            return "the prediction"
        own = classes[self.outputs[row] if len(classes) > 2 else 1 - self.explainer.first]
        return f"the {self._noun} of {own}"

    @cached_property
    def _noun(self) -> str:
        return "score" if score_note(self.record) else "chance"


def checked_count(count: object, features: int) -> int:
    """More reasons than features are no mistake, up to a point."""
    most = max(features, 100)
    if isinstance(count, bool) or not isinstance(count, Integral) or not 0 <= int(count) <= most:
        raise InputError(f"{Option('reasons')} cannot be {count!r}; give a count from 0 to {most}.")
    return int(count)
