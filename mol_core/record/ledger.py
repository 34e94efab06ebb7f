"""What people have done with a study. Unlike its parts, that changes, so the manifest holds it."""

from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any, TypeAlias

Entries: TypeAlias = dict[str, dict[str, Any]]

#: By name, the keywords of `Study.choice`.
DECISIONS = "decisions"
#: The same of each choice that was kept or exported, the latest last.
SHIPPED = "shipped"
#: How each sheet of rows to label was drawn.
DRAWS = "draws"
#: By a decision's name, how the Explore page drew it.
VIEWS = "views"
SECTIONS = (DECISIONS, SHIPPED, DRAWS, VIEWS)


class Ledger:
    """Entries are plain data, and are replaced and never changed."""

    def __init__(self, stored: Mapping[str, Entries] | None = None) -> None:
        self.sections = {name: dict((stored or {}).get(name, {})) for name in SECTIONS}
        # By folder, what it held when it was last read or written.
        self._seen: dict[Path, dict[str, Entries]] = {}

    def __getitem__(self, section: str) -> Entries:
        return self.sections[section]

    def copy(self) -> "Ledger":
        other = Ledger(self.sections)
        other._seen = dict(self._seen)
        return other

    def saved_in(self, folder: Path, sections: Collection[str] = SECTIONS) -> None:
        now = {name: dict(self[name]) for name in sections}
        self._seen[folder.resolve()] = self._seen.get(folder.resolve(), {}) | now

    def is_in(self, folder: Path, section: str, key: str) -> bool:
        return key in self._seen.get(folder.resolve(), {}).get(section, ())

    def merged(
        self, stored: Mapping[str, Entries], folder: Path | None, sections: Collection[str]
    ) -> dict[str, Entries]:
        """What is `stored`, with what has changed here since that `folder` was last seen."""
        seen = self._seen.get(folder.resolve(), {}) if folder else {}
        found = {name: dict(stored.get(name, {})) for name in SECTIONS}
        for name in sections:
            own, before, theirs = self[name], seen.get(name, {}), found[name]
            now = theirs | {key: entry for key, entry in own.items() if before.get(key) != entry}
            order = [*own, *(key for key in theirs if key not in before)]
            found[name] = {key: now[key] for key in order if key in now}
        return {name: entries for name, entries in found.items() if entries}
