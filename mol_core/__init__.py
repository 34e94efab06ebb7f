"""Paretoscope: learn the whole Pareto set of one model that serves several objectives.

The names in `__all__` are the public interface. Subpackages are internal and may change.
"""

import os
from importlib import import_module
from typing import TYPE_CHECKING, Any

from mol_core.version import __version__ as __version__

if TYPE_CHECKING:
    from mol_core.deciding.rules import Rule
    from mol_core.errors import InputError
    from mol_core.problem.losses import Loss
    from mol_core.problem.objectives import Objective
    from mol_core.study.choice import Choice
    from mol_core.study.estimators import ParetoClassifier, ParetoRegressor
    from mol_core.study.learn import learn
    from mol_core.study.study import Study

__all__ = [
    "Choice",
    "InputError",
    "Loss",
    "Objective",
    "ParetoClassifier",
    "ParetoRegressor",
    "Rule",
    "Study",
    "learn",
]

# Both libraries report their use unless told otherwise, and read these when they are imported.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")

# Imported on first use, so that `--help` and opening a study do not wait for scikit-learn.
_HOMES = {"InputError": "errors", "Loss": "problem.losses", "Objective": "problem.objectives"}
_HOMES |= {"Choice": "study.choice", "Study": "study.study", "learn": "study.learn"}
_HOMES |= {"Rule": "deciding.rules"}
_HOMES |= dict.fromkeys(["ParetoClassifier", "ParetoRegressor"], "study.estimators")


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
