"""What tests need of a choice beyond its public names."""

import io
import zipfile

from mol_core.analysis import scoring
from mol_core.analysis.card.bundle import bundle as bundle_of
from mol_core.deciding.checking.new_rows import open_for
from mol_core.study.choice import assessment_of, to_bytes


def model_of(choice):
    """Its study's store, and its index there."""
    chosen = assessment_of(choice)
    return chosen.evaluator.store, chosen.candidate.model


def predictions(choice, frame):
    """By the study itself, on a clean frame."""
    chosen = assessment_of(choice)
    return scoring.predictions(chosen.evaluator, chosen.candidate, frame)


def bundle(choice, **options):
    """Whether or not it keeps its rules."""
    return zipfile.ZipFile(io.BytesIO(bundle_of(assessment_of(choice), **options)))


def paperwork(archive):
    """The text of a bundle's card, and of the two files that it points to."""
    names = ("MODEL_CARD.md", "DETAILS.md", "scores.csv")
    return "".join(archive.read(name).decode() for name in names)


def raw_scores(choice, table):
    """(n, classes) before calibration: what risks judge, and what an id's cutoff cuts."""
    store, model = model_of(choice)
    frame = open_for(store.record, table).frame()
    return store.record.link.scores(store.predict([model], frame))[..., 0]


def by_onnx(choice, table):
    """The outputs of its ONNX file, for a table of numbers, booleans and filled text."""
    import onnxruntime

    session = onnxruntime.InferenceSession(to_bytes(choice, "onnx"))
    kinds = {each.name: object if "string" in each.type else float for each in session.get_inputs()}
    return session.run(None, {name: table[name].to_numpy(kind) for name, kind in kinds.items()})
