"""One model picked from a study."""

import json
import os
import warnings
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from mol_core.analysis.reasons.reasons import Reasons, checked_count
from mol_core.analysis.scores import scores_frame, scores_table
from mol_core.analysis.scoring import predictions
from mol_core.analysis.shipping.findings import Shipped
from mol_core.deciding.again import with_own_weights
from mol_core.deciding.assessment import Assessment, RuleState
from mol_core.deciding.calibration import cutoff_of, review_of
from mol_core.deciding.decision import Decision
from mol_core.deciding.learn_then_test import AS_MEASURED, CONFIDENT
from mol_core.deciding.spellings import as_keywords
from mol_core.errors import InputError, Message, Option
from mol_core.export.formats import model_bytes
from mol_core.record.archive import FORMAT
from mol_core.record.files import replacing
from mol_core.record.ledger import SHIPPED
from mol_core.record.noting import note
from mol_core.record.row_free import needs_rows
from mol_core.study import notebook

if TYPE_CHECKING:
    from sklearn.pipeline import Pipeline

    from mol_core.deciding.checking.check import Check
    from mol_core.tables import Source, Table
    from mol_core.tables.columns import ReadOptions

#: A row for each of a table's, and what to know about that table.
Answered = tuple[pd.DataFrame, list[Message]]


class Choice:
    """A model, its numbers and its file. Get one from `Study.pick`, `Study.choice` or `load`.

    Attributes
    ----------
    id : str
        It names this model and cutoff for good.

    Examples
    --------
    With the `table` and the `study` of the example under `Study`, as in all examples here:

    >>> choice = study.pick(rules=["recall>=0.8 by clinic"], best="accuracy")
    >>> choice.pipeline.predict(table).shape == (len(table),)
    True
    """

    def __init__(self, chosen: Assessment) -> None:
        self._chosen, self.id = chosen, chosen.id

    @classmethod
    def load(cls, bundle: str | os.PathLike[str], *, trust: bool = False) -> "Choice":
        """The choice that a bundle carries, with no study. That runs no code from the bundle.

        Parameters
        ----------
        bundle : str or path
            A .zip file that `export` wrote.
        trust : bool
            Let it load its author's own estimator, which can run code.

        Examples
        --------
        >>> study.pick().export("bundle.zip")
        >>> Choice.load("bundle.zip").check(table)["verdict"][0]
        'holds'
        """
        from mol_core.analysis.shipping.package import unbundled

        try:
            data = Path(bundle).read_bytes()
        except OSError as error:
            raise InputError(
                f"Cannot read {str(bundle)!r} ({error.strerror}); give the path of a bundle."
            ) from None
        return cls(unbundled(data, str(bundle), trust=trust))

    def __reduce__(self) -> tuple[object, ...]:
        return Choice, (replace(self._chosen, decision=_plain(self._chosen)),)

    def __repr__(self) -> str:
        return f"Choice({self.id!r})"

    def _repr_html_(self) -> str:
        return notebook.of_choice(self._chosen)

    def _stored(self, name: str, values: np.ndarray) -> pd.Series:
        own = values[self._chosen.candidate.model]
        return pd.Series(own, list(self._chosen.record.names), name=name, copy=True)

    @property
    def weights(self) -> pd.Series:
        """By objective, the weighted sum on raw risks that this model solves."""
        return self._stored("weight", self._chosen.record.models.weights)

    @property
    def estimated(self) -> pd.Series:
        """By objective, the risk on pseudo-labels with the penalty. It trusts the teachers."""
        return self._stored("estimated", self._chosen.record.models.estimated)

    @property
    def measured(self) -> pd.Series:
        """By objective, the risk on true labels: cross-validated, or on the test table."""
        return self._chosen.risks()["measured"]

    @property
    def low(self) -> pd.Series:
        """The low end of the 95% band around `measured`."""
        return self._chosen.risks()["low"]

    @property
    def high(self) -> pd.Series:
        """The high end of the 95% band around `measured`."""
        return self._chosen.risks()["high"]

    @property
    def cutoff(self) -> float | None:
        """The probability from which `predict` names the study's `positive` class, or without one
        the second class. None if it has no cutoff of its own, and its trade-off decides."""
        return cutoff_of(self._chosen.evaluator, self._chosen.candidate)

    @property
    def review(self) -> tuple[float, float] | None:
        """A person takes the cases from the first to under the second of these, if any: the second
        class's probability, or among more classes the likeliest one's score before calibration."""
        return review_of(self._chosen.evaluator, self._chosen.candidate)

    @property
    def note(self) -> str | None:
        """Why this classifier's scores cannot be made probabilities, if they cannot."""
        return self._chosen.note

    @property
    def rules(self) -> pd.DataFrame:
        """Each rule's `state`, its worst group's numbers, and the rows `left_out` as empty."""
        return pd.DataFrame(self._chosen.rules, columns=RuleState._fields).astype({"rule": str})

    @property
    def warnings(self) -> tuple[str, ...]:
        """What to know before shipping it, such as a limit that the measured risk breaks."""
        return tuple(self._chosen.warnings())

    @cached_property
    def pipeline(self) -> "Pipeline":
        """Plain scikit-learn. It takes a DataFrame with the table's feature columns.

        Like `predict` and `export`, it is refused if the model does not keep its rules.
        """
        from mol_core.export.pipeline import pipeline_of

        require_rules(self._chosen)
        pipeline = pipeline_of(self._chosen.evaluator, self._chosen.candidate)
        note_export(self)
        return pipeline

    def predict(self, table: "Source", *, reasons: int = 0) -> pd.DataFrame:
        """`prediction`, and `probability.CLASS` or `score.CLASS`, as the command gives them.

        Unlike `pipeline`, it warns of cells that the model does not know, and refuses a table in
        which a feature is all empty.

        Parameters
        ----------
        table : DataFrame or path
        reasons : int, default=0
            Add `reason.1` and so on: in plain words, so many of the columns that mattered most.

        Examples
        --------
        >>> list(study.pick().predict(table, reasons=1))[-1]
        'reason.1'
        """
        return self._on(table, partial(Use(self).predict, reasons=reasons))

    def reasons(self, table: "Source", *, words: bool = False) -> pd.DataFrame:
        """A column per feature, and "(base)". A row sums to its score before the link.

        That is the log odds of the class sought, or else of the second; among more classes, the
        predicted one's logit; or the number, before any log link or clip. A feature's share is what
        it adds against an average row: exact for linear and additive models, and else its Shapley
        value, sampled.

        Parameters
        ----------
        table : DataFrame or path
        words : bool, default=False
            Give each word of a free text a column of its own, named "COLUMN: word".

        Examples
        --------
        >>> list(study.pick().reasons(table))[-1]
        '(base)'
        """
        return self._on(table, partial(Use(self).reasons, words=words))

    def _on(self, table: "Source", work: Callable[["Table"], Answered]) -> pd.DataFrame:
        require_rules(self._chosen)
        found, notices = work(Use(self).open(table))
        for notice in notices:
            warnings.warn(notice, stacklevel=3)
        return found.set_axis(table.index) if isinstance(table, pd.DataFrame) else found

    def scores(self, by: str | None = None) -> pd.DataFrame:
        """Measured values, with their 95% interval and the number of cases behind them.

        Parameters
        ----------
        by : str, optional
            As in a rule: a column, with any bins, or "objective". Default: what the rules name.

        Examples
        --------
        >>> list(study.pick().scores(by="clinic"))
        ['measure', 'group', 'value', 'low', 'high', 'cases', 'class']
        """
        if not isinstance(chosen := self._chosen, Shipped):
            return scores_table(chosen, chosen.columns if by is None else [str(by)])
        if by is not None or chosen.findings.scores is None:
            raise needs_rows("A table of scores that was not kept")
        return scores_frame(chosen.findings.scores)

    def check(self, table: "Source") -> pd.DataFrame:
        """Whether it still holds on new rows: a row per risk, rule, measure and feature's drift.

        To the columns of `scores` it adds what the study `promised`, a `state`, `holds`, and in
        every row the `verdict` on the whole table: "holds", "fails" or "cannot be judged". `holds`
        is False in each row that keeps the verdict from being "holds".

        Parameters
        ----------
        table : DataFrame or path
            With labels or without.

        Examples
        --------
        >>> study.pick().check(table)["verdict"][0]
        'holds'
        """
        return Use(self).check(table).table()

    def export(
        self,
        path: str | os.PathLike[str],
        *,
        allow_rows: bool = False,
        review_label: str | None = None,
    ) -> None:
        """Write a file. An earlier one keeps its permissions, and a symbolic link is followed.

        Parameters
        ----------
        path : str or path
            It ends in .joblib, .skops, .onnx, .zip (a bundle with a card) or .html (the page).
        allow_rows : bool
            Write a model that holds training rows, as one of a format 1 study can.
        review_label : str, optional
            What the model predicts for a case that a person takes. Default: that of `pick`.

        Examples
        --------
        >>> study.pick().export("model.joblib")
        """
        data = to_bytes(
            labeled(self, review_label),
            Path(path).suffix.removeprefix(".").lower(),
            allow_rows=allow_rows,
        )
        with replacing(Path(os.path.realpath(path) if os.path.islink(path) else path)) as file:
            file.write(data)
        if Path(path).suffix.lower() != ".html":
            note_export(labeled(self, review_label))


class Use:
    """What commands and pages need of a choice, whether or not its study's rows are there."""

    def __init__(self, choice: Choice) -> None:
        self._chosen = chosen = choice._chosen
        self.record, self.decision, self.standing = chosen.record, chosen.decision, chosen.standing
        self.evaluator = chosen.evaluator

    def require_rules(self) -> None:
        require_rules(self._chosen)

    def open(self, source: "Source", options: "ReadOptions | None" = None) -> "Table":
        """A table to predict."""
        from mol_core.deciding.checking.new_rows import open_for

        return open_for(self.record, source, options)

    def predict(self, table: "Table", reasons: int = 0) -> Answered:
        """Also what to know about the table. It does not ask for the rules."""
        from mol_core.deciding.checking.new_rows import read_rows

        count = checked_count(reasons, len(self.record.encoder.parts))
        frame, notices = read_rows(self.record, table)
        found = predictions(self.evaluator, self._chosen.candidate, frame)
        return found.join(self._reasons(frame).sentences(count)) if count else found, notices

    def reasons(self, table: "Table", *, words: bool) -> Answered:
        from mol_core.deciding.checking.new_rows import read_rows

        frame, notices = read_rows(self.record, table)
        return self._reasons(frame).table(words=words), notices

    def _reasons(self, frame: pd.DataFrame) -> Reasons:
        return Reasons(self.evaluator, self._chosen.candidate.model, frame, self.decision.positive)

    def check(self, source: "Source", options: "ReadOptions | None" = None) -> "Check":
        from mol_core.deciding.checking.check import Check, Terms

        if not isinstance(chosen := self._chosen, Shipped):
            return Check(chosen, Terms.of(chosen), source, options)
        promises, response = chosen.findings.promises, chosen.findings.response
        if not (promises and response and chosen.profile):
            raise InputError(
                "Nothing that a check goes by could be kept with this model. Predict the table, "
                "and compare with its labels yourself."
            )
        return Check(chosen, Terms(promises, chosen.profile, response), source, options)


def to_bytes(choice: Choice, suffix: str, *, allow_rows: bool = False) -> bytes:
    """The bundle and the page are slow to import, and most exports need neither."""
    chosen = choice._chosen
    if suffix == "html":
        if isinstance(chosen, Shipped):
            raise needs_rows("The Explore page")
        from mol_core.page.report import About, View, html_report

        about = About(", ".join(chosen.record.problem.targets))
        return html_report(chosen.evaluator, about, View.of(chosen)).encode()
    require_rules(chosen)
    if suffix == "zip":
        from mol_core.analysis.card.bundle import bundle

        return bundle(chosen, allow_rows=allow_rows)
    return model_bytes(chosen.evaluator, chosen.candidate, suffix, allow_rows=allow_rows)


def require_rules(chosen: Assessment) -> None:
    """Refuse to ship or use a model that does not keep its rules in the way that was asked for."""
    kept = (CONFIDENT,) if chosen.decision.confidence else (CONFIDENT, AS_MEASURED)
    found = zip(chosen.rules, chosen.standing(), strict=False)
    if not (failed := [(rule.state, line) for rule, line in found if rule.state not in kept]):
        return
    cause = f"Model {chosen.id} does not keep its rules"
    lines = " ".join(line for _, line in failed)
    pick = "Let the rules pick a model, in place of naming a model or a cutoff"
    if any(state != AS_MEASURED for state, _ in failed):
        raise InputError(f"{cause}. {lines} {pick}, or drop the rule.")
    # While the study doubts its rows, no other model is vouched for either.
    doubts = chosen.doubts
    raise InputError(
        f"{cause} with confidence. {lines} ",
        *((doubts[0], " Or") if doubts else (f"{pick}, or",)),
        f" go by the measured values with {Option('confidence', 'none')}.",
    )


def labeled(choice: Choice, review_label: str | None) -> Choice:
    """The same with another word for review, if one is given."""
    if review_label is None:
        return choice
    chosen = choice._chosen
    word = Decision.of(chosen.record, review_label=review_label).review_label
    return Choice(replace(chosen, decision=replace(chosen.decision, review_label=word)))


def assessment_of(choice: Choice) -> Assessment:
    """A choice's internals, for this package's own use."""
    return choice._chosen


def entry_of(choice: Choice) -> dict[str, Any]:
    """Its decision as a ledger holds it."""
    chosen = choice._chosen
    return dict(json.loads(json.dumps(as_keywords(chosen.record, _plain(chosen)))))


def _plain(chosen: Assessment) -> Decision:
    """The weights that its model solves stand for a function, which cannot be stored."""
    decision = chosen.decision
    return with_own_weights(chosen.record, decision) if callable(decision.scalarizer) else decision


def note_export(choice: Choice) -> None:
    """So that its model outlasts the study. All models of an older format do."""
    chosen = choice._chosen
    if chosen.record.archive.format == FORMAT:
        # A folder that cannot be written to is not replaced from here either.
        with suppress(InputError):
            note(chosen.evaluator.solver, SHIPPED, entry_of(choice))
