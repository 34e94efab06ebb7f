"""What the command line tells the pages. It travels in the environment."""

import os
from dataclasses import dataclass
from pathlib import Path

from mol_core.problem.sentence_names import SUGGESTED, is_installed


@dataclass(frozen=True)
class Settings:
    """`folder` is one study or a folder of them. The defaults are those of `streamlit run`."""

    folder: Path
    read_only: bool
    demos: bool
    sentence_model: str = SUGGESTED

    @property
    def offered_model(self) -> str | None:
        """The only sentence model that a visitor can have the server load."""
        return self.sentence_model if self.sentence_model != "none" and is_installed() else None

    @classmethod
    def current(cls) -> "Settings":
        return cls(
            folder=Path(os.environ.get("PARETOSCOPE_FOLDER", "studies")).resolve(),
            read_only=os.environ.get("PARETOSCOPE_READ_ONLY", "0") == "1",
            demos=os.environ.get("PARETOSCOPE_DEMOS", "1") == "1",
            sentence_model=os.environ.get("PARETOSCOPE_SENTENCE_MODEL", SUGGESTED),
        )

    def environment(self) -> dict[str, str]:
        return {
            "PARETOSCOPE_FOLDER": str(self.folder),
            "PARETOSCOPE_READ_ONLY": str(int(self.read_only)),
            "PARETOSCOPE_DEMOS": str(int(self.demos)),
            "PARETOSCOPE_SENTENCE_MODEL": self.sentence_model,
        }
