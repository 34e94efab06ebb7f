"""A model with its paperwork, as a zip file."""

import io
import zipfile

from mol_core.study.choice import Choice
from mol_core.study.formats import to_bytes
from mol_core.study.study import Study


def bundle(study: Study, choice: Choice) -> bytes:
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr(f"model-{choice.id}.joblib", to_bytes(choice, "joblib"))
    return file.getvalue()
