"""What other libraries give for the same rule and labels. They need `mapie` and `oxonfair`.

Each yields a name and, per fresh row, the chance that it is flagged; None if it offers no model.
A peer without a confidence is also asked for more than the rule, to see what holding costs it.
"""

from functools import cached_property

import numpy as np
import pandas as pd
from fairlearn import reductions
from mapie.risk_control import BinaryClassificationController
from oxonfair import FairPredictor, group_metrics
from sklearn.linear_model import LogisticRegression, LogisticRegressionCV
from sklearn.model_selection import train_test_split

from benchmarks.by_hand import encoder

# Recall falls as the cutoff rises, so this order goes from safe to bold.
CUTOFFS = np.concatenate([np.arange(0, 0.05, 0.002), np.arange(0.05, 1, 0.01)])


def tuned(features, labels):
    search = LogisticRegressionCV(Cs=np.logspace(-2, 2, 5), cv=3, scoring="neg_log_loss")
    return search.fit(features, labels)


class Peers:
    """All start from a logistic regression, as the study does. None sees a fresh row's group."""

    def __init__(self, draw):
        self.pool = pd.concat([draw.labeled.drop(columns="y"), draw.unlabeled])
        self.encoder = encoder().fit(self.pool.drop(columns="group"))
        self.x, self.fresh = map(self.encoder.transform, (draw.labeled, draw.fresh))
        self.y, self.group = draw.labeled["y"].to_numpy(), draw.labeled["group"].to_numpy(str)
        cells = np.char.add(self.group, self.y.astype(str))
        halves = train_test_split(
            np.arange(len(cells)), test_size=0.5, stratify=cells, random_state=0
        )
        self.train, self.calibrate = halves

    @cached_property
    def on_half(self):
        return tuned(self.x[self.train], self.y[self.train])

    def mapie(self, recall):
        """The lowest of the cutoffs that it finds for each group."""
        cutoffs = []
        for group in np.unique(self.group):
            rows = self.calibrate[self.group[self.calibrate] == group]
            controller = BinaryClassificationController(
                self.on_half.predict_proba,
                "recall",
                recall,
                list_predict_params=CUTOFFS,
                fwer_method="fixed_sequence",
            ).calibrate(self.x[rows], self.y[rows])
            cutoffs.append(max(controller.valid_predict_params, default=np.nan))
        cutoff = np.min(cutoffs)
        chance = self.on_half.predict_proba(self.fresh)[:, 1]
        yield "MAPIE", None if np.isnan(cutoff) else chance >= cutoff

    def fairlearn(self, moment):
        """Its bound is on each group's difference from the overall rate."""
        model = LogisticRegression(C=float(np.ravel(tuned(self.x, self.y).C_)[0]), max_iter=300)
        for bound in (0.02, 0.002):
            constraint = getattr(reductions, moment)(difference_bound=bound)
            mixture = reductions.ExponentiatedGradient(model, constraint)
            mixture.fit(self.x, self.y, sensitive_features=self.group)
            votes = [it.predict(self.fresh) for it in mixture.predictors_]
            yield f"Fairlearn {bound}", mixture.weights_.sort_index().to_numpy() @ np.array(votes)

    @cached_property
    def inferring(self):
        """The groups are inferred by a model of the whole pool, which needs no labels."""
        groups = LogisticRegression(max_iter=300, class_weight="balanced")
        groups.fit(self.encoder.transform(self.pool), self.pool["group"])
        rows = self.calibrate
        data = {"data": self.x[rows], "target": self.y[rows], "groups": self.group[rows]}
        return FairPredictor(self.on_half, data, inferred_groups=groups, threshold=0)

    def oxonfair(self, measure, bounds):
        constraint = {
            "selection_rate_ratio": group_metrics.pos_pred_rate.min_ratio,
            "recall_gap": group_metrics.recall.max_diff,
        }[measure]
        for bound in bounds:
            self.inferring.fit(group_metrics.accuracy, constraint, bound)
            yield f"OxonFair {bound}", np.asarray(self.inferring.predict(self.fresh))

    def under(self, measure, bound):
        if measure == "recall":
            yield from self.mapie(bound)
        elif measure == "selection_rate_ratio":
            yield from self.fairlearn("DemographicParity")
            yield from self.oxonfair(measure, (bound, (1 + bound) / 2, 0.99))
        else:
            yield from self.fairlearn("TruePositiveRateParity")
            yield from self.oxonfair(measure, (bound, bound / 2, 0.01))
