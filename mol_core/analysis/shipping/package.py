"""Models and their findings as one zip file of JSON and arrays, with no row of their study.

package.json     the format, the record's parts, the models' ids, and each decision's
record/          the parts of a `RowFree` record
profile.json     the `Profile` of the study's rows
decision-N.json  its `Findings`, and any `Paperwork`
stand-in.json    the findings by which the other models are checked
"""

import io
import json
import zipfile
import zlib
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property
from pathlib import PurePosixPath
from typing import Any

from mol_core.analysis.shipping.coding import decoded, encoded
from mol_core.analysis.shipping.findings import Findings, Paperwork, Shipped
from mol_core.deciding.checking.profile import Profile
from mol_core.deciding.decision import Decision
from mol_core.deciding.rules import OneSided
from mol_core.errors import InputError, cause_of
from mol_core.measures.evaluator import Evaluator
from mol_core.measures.policies import AT
from mol_core.measures.quantity import QUARTERS
from mol_core.problem.sought import sought_class
from mol_core.record.archive import FORMAT as STUDY_FORMAT
from mol_core.record.archive import MALFORMED, Archive, Held
from mol_core.record.joint_classes.builtin import CoefficientStore
from mol_core.record.joint_classes.estimator import EstimatorStore
from mol_core.record.record import Record
from mol_core.record.row_free import RowFree

FORMAT = 1
#: A bundle's package.
PACKAGE = "decision.zip"
INDEX, RECORD, PROFILE, STAND_IN = "package.json", "record/", "profile.json", "stand-in.json"
# Unpacked, a file may have so many bytes, or so many times its own. Models shrink far less.
SMALL, RATIO = 100_000_000, 50

Entry = tuple[Findings, Paperwork | None]


def package(
    archive: Archive,
    profile: Profile | None,
    entries: Sequence[Entry],
    stand_in: Findings | None = None,
) -> bytes:
    """`archive` is `without_rows`."""
    index = {
        "format": FORMAT,
        "study_format": archive.format,
        "parts": list(archive.parts),
        "models": RowFree(archive).models.ids,
        "decisions": [findings.decision.id for findings, _ in entries],
    }
    files = {INDEX: json.dumps(index).encode(), PROFILE: encoded(profile)}
    files |= {STAND_IN: encoded(stand_in)}
    files |= {f"decision-{at}.json": encoded(entry) for at, entry in enumerate(entries)}
    files |= {RECORD + name: archive.held(name).data for name in archive.parts}
    return zipped(files)


def zipped(files: Mapping[str, bytes | str]) -> bytes:
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for path, content in files.items():
            archive.writestr(path, content)
    return file.getvalue()


class Package:
    """Each part is read when it is first used. `trust` lets a user's own estimators run."""

    def __init__(self, data: bytes, name: str, *, trust: bool = False) -> None:
        self._data, self._name, self._trust = data, name, trust

    def _read(self, part: str) -> bytes:
        with _unpacking(self._name), _opened(self._data, self._name) as archive:
            return archive.read(part)

    def _decoded(self, part: str) -> Any:
        with _unpacking(self._name):
            return decoded(self._read(part))

    @cached_property
    def _index(self) -> dict[str, Any]:
        with _unpacking(self._name):
            index: dict[str, Any] = json.loads(self._read(INDEX))
            if index["format"] > FORMAT or index["study_format"] > STUDY_FORMAT:
                raise InputError(f"{self._name} is from a later Paretoscope; upgrade to read it.")
        return index

    @property
    def ids(self) -> Collection[str]:
        """Of its models, without any cutoff."""
        return list(self._index["models"])

    @cached_property
    def record(self) -> RowFree:
        with _unpacking(self._name):
            parts: Any = {n: Held(n, self._read(RECORD + n)) for n in self._index["parts"]}
            record = RowFree(Archive(parts=parts, format=self._index["study_format"]))
            _ = record.blank, record.models, record.encoder
        return record

    @cached_property
    def evaluator(self) -> Evaluator:
        kind = EstimatorStore if self.record.summary.own_estimator else CoefficientStore
        return Evaluator(kind(self.record, trust=self._trust))

    def _entries(self, model: str) -> Iterator[Entry]:
        """Those of a model, at any cutoff, the last first."""
        for at, id in reversed(list(enumerate(self._index["decisions"]))):
            if id.partition(AT)[0] == model:
                yield self._decoded(f"decision-{at}.json")

    def shipped(self, id: str | None = None, /, **asked: Any) -> Shipped:
        """The last decision of this id that has what is `asked`, or else one that is unmeasured."""
        decision = Decision.of(self.record, id or self._index["decisions"][-1], **asked)
        entries = list(self._entries(str(decision.model)))
        fitting = [own for own in entries if agrees(self.record, own[0].decision, decision, asked)]
        exact = (own for own in fitting if asked and own[0].decision == decision)
        findings, paperwork = next(exact, fitting[0] if fitting else (None, None))
        if not (findings and findings.promises):
            like = next((own for own, _ in entries if own.promises), None)
            decision = findings.decision if findings else decision
            findings = Findings.unmeasured(self.record, decision, like or self._decoded(STAND_IN))
        kept = {"findings": findings, "profile": self._decoded(PROFILE), "paperwork": paperwork}
        return Shipped(self.evaluator, findings.decision, **kept)


def agrees(record: Record, packed: Decision, asked: Decision, keywords: Collection[str]) -> bool:
    """Whether it has the same answer, and the same in what these keywords of `Decision.of` set."""
    names = {"locks" if key == "limits" else key for key in keywords}
    names |= {"confidence"} if asked.rules else set()

    def essence(decision: Decision) -> list[object]:
        own = vars(decision) | {
            "rules": set(map(_unbinned, decision.rules)),
            "positive": sought_class(record.problem, decision.positive),
        }
        return [decision.id, *(own[name] for name in sorted(names))]

    return essence(packed) == essence(asked)


def _unbinned(rule: OneSided) -> OneSided:
    """Only a study's rows tell that "by age" means its quarters."""
    return rule.on(replace(rule.quantity, bins="")) if rule.quantity.bins == QUARTERS else rule


def unbundled(data: bytes, name: str, *, trust: bool = False) -> Shipped:
    """The decision of a bundle with this file name. Its joblib file is never loaded."""
    name = repr(name)
    if not data.startswith(b"PK"):
        raise InputError(f"{name} is no bundle; give a .zip file that `paretoscope export` wrote.")
    with _unpacking(name), _opened(data, name) as archive:
        if damaged := archive.testzip():
            raise ValueError(f"the checksum of {damaged} has changed")
        # One that was unpacked and packed again has its files in a folder.
        names = [PurePosixPath(path).name for path in archive.namelist()]
        if names.count(PACKAGE) == 1:
            inner = archive.read(archive.namelist()[names.index(PACKAGE)])
            return Package(inner, name, trust=trust).shipped()
    if names.count("MODEL_CARD.md") == 1:
        raise InputError(
            f"{name} has no {PACKAGE}, as a bundle from an earlier release. Export it again from "
            "its study, or check the study with the command on the bundle's card."
        )
    raise InputError(
        f"{name} is a zip file, but not one bundle; give one that `paretoscope export` wrote."
    )


def _opened(data: bytes, name: str) -> zipfile.ZipFile:
    archive = zipfile.ZipFile(io.BytesIO(data))
    if (size := sum(part.file_size for part in archive.infolist())) > max(SMALL, RATIO * len(data)):
        raise InputError(
            f"{name} would unpack to {size / 1e6:,.0f} MB, far more than a bundle of its size; "
            "give one that `paretoscope export` wrote."
        )
    return archive


@contextmanager
def _unpacking(name: str) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except (OSError, EOFError, zipfile.BadZipFile, zlib.error, *MALFORMED) as error:
        raise InputError(
            f"{name} is damaged ({cause_of(error)}); restore it from a copy, or export it again."
        ) from error
