"""From an archive to a study's models."""

from pathlib import Path

from mol_core.record.archive import Archive, reading
from mol_core.record.joint_classes.builtin import CoefficientStore
from mol_core.record.joint_classes.estimator import EstimatorStore
from mol_core.record.joint_classes.store import ModelStore
from mol_core.record.record import Record


def opened(
    archive: Archive, folder: Path, *, trust: bool = False, check: bool = True
) -> ModelStore:
    """`check` refuses models that predict otherwise than they did."""
    with reading(folder):
        record = Record(archive)
        kind = EstimatorStore if record.summary.own_estimator else CoefficientStore
        store = kind(record, trust=trust)
        # Damage to what every use needs shows here, and not later.
        _ = record.scales, record.link, record.warnings
        if check:
            store.check()
    return store
