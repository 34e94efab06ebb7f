"""What the command line tells the pages. It travels in the environment."""

import os
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Settings:
    """`folder` is one study or a folder of them. The defaults are those of `streamlit run`."""

    folder: Path
    read_only: bool
    demos: bool

    @classmethod
    def current(cls) -> "Settings":
        return cls(
            folder=Path(os.environ.get("PARETOSCOPE_FOLDER", "studies")).resolve(),
            read_only=os.environ.get("PARETOSCOPE_READ_ONLY", "0") == "1",
            demos=os.environ.get("PARETOSCOPE_DEMOS", "1") == "1",
        )

    def environment(self) -> dict[str, str]:
        return {
            "PARETOSCOPE_FOLDER": str(self.folder),
            "PARETOSCOPE_READ_ONLY": str(int(self.read_only)),
            "PARETOSCOPE_DEMOS": str(int(self.demos)),
        }
