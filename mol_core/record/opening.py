"""From an archive to a study's models."""

from pathlib import Path

import numpy as np

from mol_core.errors import InputError, listed
from mol_core.record import folder as folders
from mol_core.record.archive import Archive, reading
from mol_core.record.joint_classes.builtin import CoefficientStore
from mol_core.record.joint_classes.estimator import EstimatorStore
from mol_core.record.joint_classes.store import ModelStore
from mol_core.record.record import Record


def opened(archive: Archive, folder: Path, *, trust: bool = False) -> ModelStore:
    with reading(folder):
        record = Record(archive)
        kind = EstimatorStore if record.summary.own_estimator else CoefficientStore
        store = kind(record, trust=trust)
        # Damage to what every use needs shows here, and not later.
        _ = record.scales, record.link, record.warnings
        store.check()
    return store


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
    solved = [models.ids[at] for at in np.flatnonzero(~models.cached)]
    if not solved:
        return None
    return (
        f"Replacing the study in {str(folder)!r} drops the models that were solved exactly in it: "
        f"{listed(solved)}. Links and checks that name them stop working. To keep such models, "
        "learn into another folder."
    )
