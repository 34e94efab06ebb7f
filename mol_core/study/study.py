"""What was learned: a front of models to pick from."""

import os
import sys
from collections.abc import Callable, Iterable, Mapping
from copy import deepcopy
from itertools import chain, product
from pathlib import Path
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, TypeAlias

import pandas as pd

from mol_core.analysis import frames
from mol_core.analysis.compare import update_report
from mol_core.analysis.compare.audit import audit_table, audits
from mol_core.analysis.compare.comparison import Comparison, todays_ids
from mol_core.analysis.compare.contrasts import contrast_table
from mol_core.analysis.compare.update_report import Update
from mol_core.analysis.verdict import verdict_of
from mol_core.deciding.assessment import Assessment
from mol_core.deciding.calibration import calibrated_model, with_cutoff
from mol_core.deciding.decision import CONFIDENCE, Decision
from mol_core.deciding.refusal import Refused
from mol_core.deciding.rules import Rule
from mol_core.deciding.search import decide
from mol_core.errors import InputError, Message, listed
from mol_core.front.bound import Bound
from mol_core.learning.progress import Progress, reporting
from mol_core.measures.evaluator import Evaluator
from mol_core.measures.groups import by_of, columns_to_group_by
from mol_core.measures.policies import REVIEW_LABEL, checked_cutoff
from mol_core.problem.recipe import Recipe
from mol_core.problem.sought import classes_shown
from mol_core.record import folder as folders
from mol_core.record.joint_classes.store import ModelStore
from mol_core.record.ledger import DECISIONS, SHIPPED
from mol_core.record.noting import note
from mol_core.record.opening import opened
from mol_core.record.record import Record
from mol_core.study import notebook
from mol_core.study.choice import Choice, entry_of, to_bytes
from mol_core.study.loop import keeping
from mol_core.tables.names import resolve

if TYPE_CHECKING:
    from plotly.graph_objects import Figure

    from mol_core.tables import Source

LONGEST_NAME = 60
Models: TypeAlias = Choice | str | Iterable[Choice | str] | Mapping[str, Choice | str]


class Study:
    """Every sensible trade-off of one model. Get one from `learn` or `Study.load`.

    Examples
    --------
    The examples of all methods use this study of a simulated table, from the command
    `paretoscope sample screening > screening.csv`:

    >>> table = pd.read_csv("screening.csv")
    >>> study = learn(table, target="diagnosis", per="clinic", model="linear", progress=False)
    >>> study.names
    ('rural', 'urban')
    """

    def __init__(self, store: ModelStore, recipe: Recipe | None = None) -> None:
        self._evaluator, self._record, self._recipe = Evaluator(store), store.record, recipe
        self._earlier = keeping.Shipments(self._record.archive, trust=store.trust)

    def __copy__(self) -> "Study":
        """What is kept or solved in one must not appear in the other."""
        return deepcopy(self)

    def __repr__(self) -> str:
        count = len(self._record.models.offered)
        return f"Study({count} model{'s' * (count > 1)} for {list(self.names)})"

    def _repr_html_(self) -> str:
        return notebook.of_study(self.pick()._chosen)

    @classmethod
    def load(cls, folder: str | os.PathLike[str], *, trust: bool = False) -> "Study":
        """Open a saved study. That runs no code from its folder.

        Parameters
        ----------
        folder : str or path
        trust : bool
            Let it load its author's own estimators, which can run code.

        Examples
        --------
        >>> study.save("clinics")
        >>> Study.load("clinics").front.equals(study.front)
        True
        """
        archive = folders.load(Path(folder))
        archive.home = Path(folder).absolute()
        return cls(opened(archive, Path(folder), trust=trust))

    def save(self, folder: str | os.PathLike[str]) -> None:
        """Write it to disk, with its kept decisions and the models that were solved since.

        Parameters
        ----------
        folder : str or path
            A new one, this study's own, or that of another study, which is replaced. What was
            kept, exported or solved exactly there stays, under its id.

        Examples
        --------
        >>> study.save("clinics")
        """
        keeping.save(self._evaluator, Path(folder))
        self._record.archive.home = Path(folder).absolute()

    @property
    def names(self) -> tuple[str, ...]:
        """The objectives."""
        return self._record.names

    @property
    def front(self) -> pd.DataFrame:
        """A row per model: its id, and per objective its weight, its risks and their band."""
        return frames.front_frame(self._evaluator)

    @property
    def supervised(self) -> pd.DataFrame:
        """Measured risks of training on the labeled rows alone, at some of the front's weights."""
        weights = self._record.supervised("weights")
        return frames.by_objective(self._record, self._record.rival("supervised"), weight=weights)

    @property
    def baselines(self) -> pd.DataFrame:
        """Measured risks of a constant, each objective's own teacher, and baseline columns."""
        index = pd.Index(self._record.summary.baselines, name="baseline")
        return frames.by_objective(self._record, self._record.rival("baselines")).set_axis(index)

    @property
    def teachers(self) -> pd.DataFrame:
        """Per objective: its counts, its teacher's `measured` risk and each candidate's share."""
        return frames.teachers_frame(self._record)

    @property
    def model(self) -> str:
        """The joint class, as `auto` chose it."""
        return self._record.joint_class

    @property
    def bound(self) -> Bound | None:
        """How close the cache is to every weighted sum's optimum; None for a user's estimator."""
        return self._record.bound

    @property
    def warnings(self) -> tuple[str, ...]:
        """What to know before quoting it. Each has a `severity`: "grave", "caution" or "note"."""
        return tuple(self._record.warnings)

    @property
    def verdict(self) -> str:
        """How good Balanced is: against any model of yours, a constant, and the labels alone."""
        lines = list(verdict_of(self._evaluator))
        return Message(lines[0], *chain.from_iterable(("\n", line) for line in lines[1:]))

    @property
    def presets(self) -> dict[str, str]:
        """Each preset's model id."""
        return self._record.presets

    def pick(
        self,
        weights: Mapping[Any, float] | None = None,
        *,
        scalarizer: str | Callable[[pd.Series], float] = "sum",
        scale: str | None = None,
        limits: Mapping[Any, float] | None = None,
        exact: bool = False,
        rules: Iterable[Rule | str] = (),
        best: str | None = None,
        confidence: float | None = CONFIDENCE,
        positive: Any = None,
        costs: tuple[float, ...] | None = None,
        review_label: str = REVIEW_LABEL,
    ) -> Choice:
        """The best model by estimate, among those that keep the rules.

        Parameters
        ----------
        weights : dict, optional
            By objective; an omitted one is 0. Default: equal, on those without a limit.
        scalarizer : "sum", "max" or function
            A function takes a Series of risks, is convex, and never falls when a risk rises.
        scale : "range", "excess" or "raw", optional
            Default: the study's, and "raw" for a function.
        limits : dict, optional
            The highest estimated risk that each named objective may have.
        exact : bool
            Solve this very choice, in place of taking the best cached model.
        rules : list of Rule or str
            Such as "recall>=0.9 by sex". With two classes, the choice may carry a cutoff.
        best : str, optional
            A measure to optimize in place of the weights; of groups, the worst one's.
        confidence : float or None
            That the rules hold on new rows. None goes by the measured values alone.
        positive : optional
            The class that is sought, wherever a measure names none. Default: the study's.
        costs : pair of float, optional
            Of a missed case and a false alarm, or of a unit too low and a unit too high. They steer
            nothing: `scores` and the card report money at these costs.
        review_label : str
            What the model predicts for a case that it hands to a person. It may do so only if the
            decision names `review_rate`, or gives money a third cost. Accuracy, error, precision
            and F1 are then of the cases that it decides. For recall and false alarms, a reviewed
            case counts as rightly handled.

        Examples
        --------
        >>> by_weights = study.pick({"rural": 0.7, "urban": 0.3})
        >>> study.pick(rules=["recall>=0.8 by clinic"], best="accuracy").rules["state"][0]
        'holds with confidence'
        """
        asked = Decision.of(
            self._record,
            weights=weights,
            best=best,
            scalarizer=scalarizer,
            scale=scale,
            limits=limits,
            costs=costs,
            rules=rules,
            confidence=confidence,
            positive=positive,
            review_label=review_label,
        )
        try:
            return Choice(Assessment(self._evaluator, decide(self._evaluator, asked, exact=exact)))
        except Refused as error:
            raise error.saying(
                f"`to_label({error.labels})` with these keywords draws the rows."
            ) from None

    def choice(self, id: str, **asked: Any) -> Choice:
        """The choice with this id. Nothing is picked.

        Parameters
        ----------
        id : str
            A model's, or with two classes MODEL-at-CUTOFF. One that was shipped before an update,
            or before a new fit into the same folder, gives the choice as it was then.
        **asked
            The keywords of `pick` but `exact`, and the Explore page's `locks`. The model is held
            against the rules, and its card tells of all of them.

        Examples
        --------
        >>> study.choice(study.presets["Balanced"], rules=["recall>=0.999"]).rules["state"][0]
        'broken'
        """
        known = keeping.model_of(str(id)) in self._record.models.index
        if not known and (shipment := self._earlier.holding(str(id))):
            return shipment.choice(str(id), **asked)
        if not known and self._record.archive.parents:
            raise InputError(
                f"This study has no model {str(id)!r}; take an id from its front. An update keeps "
                "only the earlier models that were kept, exported or solved exactly."
            )
        return Choice(Assessment(self._evaluator, Decision.of(self._record, str(id), **asked)))

    @property
    def decisions(self) -> Mapping[str, Choice]:
        """The kept decisions by name, each with its rules, costs and weights."""
        kept = self._record.archive.ledger[DECISIONS]
        return MappingProxyType({name: self.choice(**entry) for name, entry in kept.items()})

    def keep(self, name: str, choice: Choice | str | None) -> None:
        """Give a decision a name. `save` stores it, and `update` makes it again.

        Parameters
        ----------
        name : str
            One that is in use now names this decision.
        choice : Choice, str or None
            A choice, an id or a preset's name. None frees the name; its model keeps its id.

        Examples
        --------
        >>> study.keep("launch", study.pick(rules=["recall>=0.8 by clinic"], best="accuracy"))
        >>> str(study.decisions["launch"].rules["rule"][0])
        'recall>=0.8 of sick by clinic'
        """
        kept, name = self._record.archive.ledger[DECISIONS], str(name).strip()
        if choice is None:
            named(self, name)
            del kept[name]
            return
        name = decision_name(name)
        if not isinstance(choice, Choice):
            choice = self.choice(self.presets.get(str(choice), choice))
        entry = entry_of(choice)
        # It refuses a model that this study does not have.
        self.choice(**entry)
        kept[name] = entry
        note(self._evaluator.solver, SHIPPED, entry, at_once=False)

    def to_label(self, rows: int, choice: Choice | str | None = None, **asked: Any) -> pd.DataFrame:
        """Unlabeled rows of the study, drawn at random within the groups that a decision needs.

        Fill in the target, and give the sheet to `update`. It needs only `study_row` beside the
        labels. The study remembers how the rows were drawn, and weights their labels by that.

        Parameters
        ----------
        rows : int
            How many. There are fewer if the groups have no more.
        choice : Choice or str, optional
            A choice, or a kept decision's name.
        **asked
            In its place, the keywords of `pick` but `exact`. No model has to keep the rules yet.

        Examples
        --------
        >>> len(study.to_label(50, rules=["recall>=0.9 by clinic"]))
        50
        """
        from mol_core.study.loop.sheets import sheet

        if choice is not None:
            if asked:
                raise InputError("Give a choice or the keywords of `pick`, and not both.")
            entry = entry_of(choice) if isinstance(choice, Choice) else named(self, choice)
            asked = {key: value for key, value in entry.items() if key not in ("id", "locks")}
        return sheet(self._evaluator, Decision.of(self._record, **asked), rows)

    def update(
        self,
        table: "Source | None" = None,
        *,
        key: str | Iterable[str] | None = None,
        progress: Progress | bool = True,
        **keys: Any,
    ) -> "Study":
        """A new study of this one's rows and a table's, with each kept decision made again.

        This study is unchanged. The new one's `last_update` says what the table brought, and
        whether to switch. Each model that was kept, exported or solved exactly keeps its id in it.

        Parameters
        ----------
        table : DataFrame or path, optional
            New rows, new labels or both. An empty cell changes nothing.
        key : str or list of str, optional
            The columns that name a row, or "none" if all rows are new. By default a row is known
            by the `study_row` of a sheet from `to_label`, or by equal cells.
        progress : bool or function
            As for `learn`. True also prints `last_update`.
        **keys
            Keywords of `learn`. Those on reading a file are about `table`, and the others change
            the recipe. A study that sampled its pool needs `unlabeled` again.

        Examples
        --------
        >>> rows = study.to_label(50).assign(diagnosis=["sick", "healthy"] * 25)
        >>> study.update(rows, progress=False).last_update.labeled
        50
        """
        from mol_core.study.loop.updating import updated

        evaluator, recipe = updated(self._evaluator, self._recipe, table, key, keys, progress)
        newer = Study(evaluator.store, recipe)
        if progress is True:
            print(newer.last_update, file=sys.stderr)
        return newer

    @property
    def last_update(self) -> Update | None:
        """If `update` made this study: its rows `new`, `labeled` and `corrected`; a table of its
        `decisions`, with whether to switch; and their `measures`, old beside new."""
        archive = self._record.archive
        known = update_report.PART in archive.parts
        return Update.read(archive.get(update_report.PART)) if known else None

    def at_cutoff(self, cutoff: float) -> Choice:
        """Of two classes, the model that counts every row the same, with a cutoff.

        Parameters
        ----------
        cutoff : float
            It predicts the study's `positive` from this probability on, or without one the
            second class.

        Examples
        --------
        >>> study.at_cutoff(0.2).cutoff
        0.2
        """
        checked_cutoff(record := self._record, cutoff)
        pooled = Decision(model=record.models.ids[calibrated_model(record)])
        return self.choice(str(with_cutoff(self._evaluator, pooled, cutoff).id))

    def plot(self) -> "Figure":
        """The front as a Plotly figure: a curve for two objectives, and else parallel axes.

        Examples
        --------
        >>> study.plot().write_html("front.html")
        """
        from mol_core.plots.front import front_figure

        titles = (loss.title for loss in self._record.problem.losses)
        risks = dict(zip(self.names, titles, strict=True))
        return front_figure(self.front, self.supervised, risks, self.presets)

    def show(self, choice: Choice | None = None) -> notebook.Page:
        """The Explore page with working sliders, as the last value of a notebook's cell.

        Parameters
        ----------
        choice : Choice, optional
            Where it opens. Default: Balanced.

        Examples
        --------
        >>> study.show(study.pick({"rural": 1}))
        Page()
        """
        return notebook.Page(to_bytes(choice or self.pick(), "html").decode())

    def compare(self, models: Models) -> pd.DataFrame:
        """Each model's measures, and their paired difference from the first model's.

        Parameters
        ----------
        models : list or dict
            Choices, ids, or names of presets, kept decisions and columns of `baseline` or
            `build_on`; in a dict, by names of your own.

        Examples
        --------
        >>> list(study.compare(["Balanced", study.at_cutoff(0.2)]))
        ['measure', 'rows', 'model', 'measured', 'difference', 'low', 'high', 'finding', 'class']
        """
        comparison, names = self._comparison(models)
        if len(names) < 2:
            raise InputError("One model cannot be compared; give a list, with the reference first.")
        return contrast_table(comparison, names)

    def audit(self, models: Models, by: str, *, of_class: Any = None) -> pd.DataFrame:
        """Each model's measures in the groups of a column, with their gap and their ratio.

        Parameters
        ----------
        models : Choice, str, list or dict
            As for `compare`.
        by : str
            Any column but a target, with any bins, as in "age cut 25,60".
        of_class : optional
            The class that is sought. Default: the study's, or if it has none, each.

        Examples
        --------
        >>> study.audit("Balanced", by="clinic")["statistic"].unique().tolist()
        ['value', 'gap', 'ratio']
        """
        (comparison, names), problem = self._comparison(models), self._record.problem
        if of_class is not None and not problem.classes:
            raise InputError("This study predicts a number, which has no class; drop of_class.")
        split = by_of(problem, str(by))
        split = split._replace(column=resolve(split.column, columns_to_group_by(problem)))
        sought: list[Any] = [problem.classes[at] for at in classes_shown(problem, of_class)]
        pairs = product(problem.targets, sought or [None])
        each = (audits(comparison, target, own, split) for target, own in pairs)
        return audit_table(chain(*each), names)

    def _comparison(self, models: Models) -> tuple[Comparison, list[str]]:
        """Also each model's name: the key that it was given, its preset's, or its id."""
        given = [models] if isinstance(models, Choice | str) else models
        each = given.values() if isinstance(given, Mapping) else given
        if not (texts := [own.id if isinstance(own, Choice) else str(own) for own in each]):
            raise InputError("There is no model to measure; give choices, ids or presets' names.")
        names = list(map(str, given)) if isinstance(given, Mapping) else texts
        kept = {name: entry["id"] for name, entry in self._record.archive.ledger[DECISIONS].items()}
        named = todays_ids(self._record) | self.presets | kept
        ids = [named.get(text, text) for text in texts]
        for id in ids:
            if keeping.model_of(id) not in self._record.models.index and self._earlier.holding(id):
                raise InputError(
                    f"Model {id} is from before this study was learned, and has seen some of its "
                    "labels. `last_update` sets each kept decision's old model beside its new one."
                )
        return Comparison(self._evaluator, ids), names

    def advise(self, *, progress: Progress | bool = True) -> pd.DataFrame:
        """Whether more data would help: a row per remedy, with a refit's change in the risk.

        Parameters
        ----------
        progress : bool or function
            As for `learn`.

        Examples
        --------
        >>> list(study.advise(progress=False).attrs)
        ['verdict', 'notes', 'curves']
        """
        from mol_core.analysis.advice.advice import advise

        with reporting(progress) as report:
            return frames.advice_frame(advise(self._record, report))


def decision_name(name: str) -> str:
    if not 0 < len(name) <= LONGEST_NAME or not name.isprintable():
        raise InputError(
            f"A decision cannot be named {name!r}; use 1 to {LONGEST_NAME} plain characters."
        )
    return name


def named(study: Study, name: str) -> dict[str, Any]:
    """A kept decision, as the keywords of `Study.choice`."""
    kept = study._record.archive.ledger[DECISIONS]
    if name not in kept:
        known = f"use {listed(kept)}" if kept else "keep one first"
        raise InputError(f"This study has no decision {name!r}; {known}.")
    return kept[name]


def evaluator_of(study: Study) -> Evaluator:
    """A study's internals, for this package's own use."""
    return study._evaluator


def record_of(study: Study) -> Record:
    return study._record
