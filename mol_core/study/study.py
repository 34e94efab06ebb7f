"""What was learned: a front of models to pick from."""

import os
import warnings
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from mol_core.analysis.verdict import verdict_of
from mol_core.deciding.calibration import calibrated_model, checked_cutoff, cutoff_front
from mol_core.deciding.decision import CONFIDENCE, Decision, decide
from mol_core.deciding.picking import best_cached, scalarizer_from
from mol_core.deciding.rules import Rule
from mol_core.errors import InputError, Option, listed
from mol_core.front.bound import Bound
from mol_core.front.presets import presets
from mol_core.record import folder as folders
from mol_core.record.archive import Archive, reading
from mol_core.record.joint_classes.builtin import CoefficientStore
from mol_core.record.joint_classes.estimator import EstimatorStore
from mol_core.record.joint_classes.store import ModelStore
from mol_core.record.layout import FIRST_BATCH, unpacked
from mol_core.record.record import Record
from mol_core.record.solving import ExactSolver
from mol_core.study.choice import AT, Choice

if TYPE_CHECKING:
    from plotly.graph_objects import Figure

    from mol_core.learning.progress import Progress
    from mol_core.notebook.files import Page
    from mol_core.notebook.frames import Models


class Study:
    """Get one from `learn` or `Study.load`."""

    def __init__(self, store: ModelStore | ExactSolver) -> None:
        self._solver = store if isinstance(store, ExactSolver) else ExactSolver(store)
        self._record = self._solver.record

    def __repr__(self) -> str:
        return f"Study({len(self._record.models.offered)} models for {list(self.names)})"

    def _repr_html_(self) -> str:
        from mol_core.notebook import summaries

        return summaries.of_study(self)

    @classmethod
    def load(cls, folder: str | os.PathLike[str], *, trust: bool = False) -> "Study":
        """Opening runs no code from the folder. `trust` lets it load a user's own estimators."""
        return opened(folders.load(Path(folder)), Path(folder), trust=trust)

    def save(self, folder: str | os.PathLike[str]) -> None:
        """Write to a new folder, add new models to this study's own, or replace another study."""
        with self._solver.lock:
            store_of(self).flush()
            if loss := lost_by_replacing(Path(folder), self._record.archive.id):
                warnings.warn(loss, stacklevel=2)
            folders.save(self._record.archive, Path(folder))

    @property
    def names(self) -> tuple[str, ...]:
        """The objectives."""
        return self._record.names

    @property
    def front(self) -> pd.DataFrame:
        """One row per cached model: `model`, then weights and risks per objective."""
        models = self._record.models
        offered = models.offered
        self._solver.measure(offered)
        measured = self._record.measured(offered)
        front = self._frame(
            measured, weight=models.weights[offered], estimated=models.estimated[offered]
        )
        front.insert(0, "model", [models.ids[at] for at in offered])
        return front

    def _frame(self, band: tuple[np.ndarray, ...], **arrays: np.ndarray) -> pd.DataFrame:
        arrays |= zip(("measured", "low", "high"), band, strict=True)
        columns = [f"{kind}.{name}" for kind in arrays for name in self.names]
        return pd.DataFrame(np.hstack(list(arrays.values())), columns=columns)

    @property
    def supervised(self) -> pd.DataFrame:
        """Measured risks of training on the labeled rows alone, at some of the front's weights."""
        weights = self._record.supervised("weights")
        return self._frame(self._record.rival("supervised"), weight=weights)

    @property
    def baselines(self) -> pd.DataFrame:
        """Measured risks of a constant, each objective's own teacher, and baseline columns."""
        index = pd.Index(self._record.summary.baselines, name="baseline")
        return self._frame(self._record.rival("baselines")).set_axis(index)

    @property
    def teachers(self) -> pd.DataFrame:
        """Per objective: its counts, its teacher's `measured` risk and each candidate's share."""
        summary = self._record.summary
        frame = pd.DataFrame({"labeled": summary.labeled, "pool": summary.pooled}, index=self.names)
        if "teacher" in summary.baselines:
            at = summary.baselines.index("teacher")
            frame["measured"] = self._record.rival("baselines")[0][at]
        shares = pd.DataFrame(summary.teachers, index=self.names).fillna(0.0)
        return frame.join(shares.add_prefix("share."))

    @property
    def model(self) -> str:
        """The joint class, as `auto` chose it."""
        return str(self._record.summary.fits["full"]["model"])

    @property
    def bound(self) -> Bound | None:
        """How close the cache is to every weighted sum's optimum; None for a user's estimator."""
        bound = self._record.summary.bound
        smoothed = self._record.sided
        return unpacked(Bound, bound.__getitem__, smoothed=smoothed) if bound else None

    @property
    def warnings(self) -> tuple[str, ...]:
        """What to know before quoting this study, in plain words and the gravest first.

        Each has a `severity`: "grave", "caution" or "note".
        """
        return tuple(self._record.warnings)

    @property
    def verdict(self) -> str:
        """How good Balanced is, against a constant and against the labels alone."""
        return "\n".join(verdict_of(self._solver))

    @property
    def presets(self) -> dict[str, str]:
        """Each preset's model id."""
        record, models = self._record, self._record.models
        rules = presets(record.scales, record.summary.scale, np.array(record.summary.shares))
        ids = dict(record.summary.presets)
        for name in (it for it, model in ids.items() if models.index[model] not in models.offered):
            ids[name] = models.ids[best_cached(record, rules[name]) or 0]
        return ids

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
    ) -> Choice:
        """The best cached model by estimate, or with `exact` a newly solved one.

        weights: by objective name; an omitted one is 0. Default: equal, on those without a limit.
        scalarizer: "sum", "max", or a convex function of a Series of risks that never falls when a
            risk rises.
        scale: "range", "excess" or "raw". Default: the study's, and "raw" for a function.
        limits: the highest estimated risk that each named objective may have.
        rules: each a `Rule` or its text, such as "recall>=0.9 by sex". The choice keeps them all,
            and with two classes it may carry a cutoff to do so.
        best: a measure to optimize in place of the weights; of groups, the worst one's.
        confidence: that the rules hold on new rows. None goes by the measured values alone.
        """
        if best is not None and (weights is not None or scalarizer != "sum" or scale is not None):
            raise InputError(f"{Option('best')} takes the place of the weights; give one of them.")
        weighing = scalarizer_from(self._record, weights, scalarizer, scale, limits)
        decision = Decision.of(rules, best, confidence, weighing)
        return Choice(self._solver, *decide(self._solver, decision, exact=exact), decision)

    def choice(self, id: str) -> Choice:
        """The choice with this id: a model's, or with two classes MODEL-at-CUTOFF."""
        model, at, cutoff = str(id).partition(AT)
        if model not in self._record.models.index:
            raise InputError(f"This study has no model {id!r}; take an id from its front.")
        cut = checked_cutoff(self._record, pd.to_numeric(cutoff, errors="coerce")) if at else None
        return Choice(self._solver, self._record.models.index[model], cut)

    @property
    def cutoffs(self) -> pd.DataFrame:
        """Two classes: the calibrated model's measured `error_rate.NAME` at each `cutoff`."""
        return cutoff_front(self._solver.store)

    def at_cutoff(self, cutoff: float) -> Choice:
        """Two classes: the calibrated model, predicting the second class from this probability."""
        cutoff = checked_cutoff(self._record, cutoff)
        return Choice(self._solver, calibrated_model(self._record), cutoff)

    def plot(self) -> "Figure":
        """The front as a Plotly figure: a curve for two objectives, and else parallel axes."""
        from mol_core.notebook import frames

        return frames.plot(self)

    def show(self, choice: Choice | None = None) -> "Page":
        """The Explore page with working sliders, as the last value of a notebook's cell."""
        from mol_core.notebook import files

        return files.page(self, choice or self.pick())

    def compare(self, models: "Models") -> pd.DataFrame:
        """Each model's measures, and their paired difference from the first model's.

        models: choices, ids or presets' names, in a list or by names of your own.
        """
        from mol_core.notebook import frames

        return frames.compare(self, models)

    def audit(self, models: "Models", by: str, *, of_class: Any = None) -> pd.DataFrame:
        """Each model's measures in the groups of the column `by`, with their gap and ratio.

        of_class: the class that is sought. Default: the second of two, and each of more.
        """
        from mol_core.notebook import frames

        return frames.audit(self, models, by, of_class)

    def advise(self, *, progress: "Progress | bool" = True) -> pd.DataFrame:
        """Whether more data would help: a row per remedy, with a refit's change in the risk.

        Its `attrs` hold the `verdict`, the `notes` and the learning `curves`.
        """
        from mol_core.notebook import frames

        return frames.advise(self, progress)


def opened(archive: Archive, folder: Path, *, trust: bool = False) -> Study:
    with reading(folder):
        record = Record(archive)
        kind = EstimatorStore if record.summary.own_estimator else CoefficientStore
        store = kind(record, trust=trust)
        # Damage to what every use needs shows here, and not later.
        _ = record.scales, record.link, record.warnings
        store.check()
    return Study(store)


def lost_by_replacing(folder: Path, by: str | None = None) -> str | None:
    """What learning again does not bring back, if the folder has another study than `by`."""
    if folders.id_in(folder) == by:
        return None
    try:
        archive = folders.load(folder)
        with reading(folder):
            models = Record(archive).models
    except InputError:
        return None
    solved = [models.ids[at] for at in np.flatnonzero(models.batch != FIRST_BATCH)]
    if not solved:
        return None
    return (
        f"Replacing the study in {str(folder)!r} drops the models that were solved exactly in it: "
        f"{listed(solved)}. Links and checks that name them stop working. To keep such models, "
        "learn into another folder."
    )


def record_of(study: Study) -> Record:
    """A study's stored data, for this package's own use."""
    return study._record


def solver_of(study: Study) -> ExactSolver:
    return study._solver


def store_of(study: Study) -> ModelStore:
    """Its models, all of them measured."""
    study._solver.measure()
    return study._solver.store
