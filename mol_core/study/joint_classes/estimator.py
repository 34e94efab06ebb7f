"""A user's own estimators: objects in memory, skops bytes on disk, and loaded only on trust."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from mol_core.errors import InputError
from mol_core.study.storage.archive import Archive


class Shelf:
    def __init__(self, archive: Archive, *, trust: bool = False) -> None:
        self.archive, self.trust = archive, trust
        self._live: dict[str, dict[str, Any]] = {}

    def put(self, part: str, estimators: Mapping[str, Any]) -> None:
        self._live[part] = dict(estimators)

    def has(self, part: str, key: str) -> bool:
        return self.trust or key in self._live.get(part, {})

    def get(self, part: str, key: str) -> Any:
        if not self.has(part, key):
            raise InputError(
                "This study holds its author's own estimators, and loading them can run code. If "
                "you trust it, add --trust, or trust=True to Study.load."
            )
        if key not in self._live.setdefault(part, {}):
            import skops.io

            data = self.archive.array(part, key).tobytes()
            trusted = skops.io.get_untrusted_types(data=data)
            self._live[part][key] = skops.io.loads(data, trusted=trusted)
        return self._live[part][key]

    def store(self) -> None:
        for part in self._live.keys() - self.archive.parts.keys():
            self.archive.put(part, {k: _dumped(each) for k, each in self._live[part].items()})


def _dumped(estimator: Any) -> np.ndarray:
    import skops.io
    from skops.io.exceptions import UnsupportedTypeException

    try:
        return np.frombuffer(skops.io.dumps(estimator), dtype=np.uint8)
    except (UnsupportedTypeException, TypeError) as error:
        raise InputError(
            f"skops cannot store {type(estimator).__name__} ({error}); export the models that you "
            "need with joblib instead of saving the study."
        ) from error
