"""NumPy arrays are tables."""

import numpy as np
import pandas as pd
import pytest

from mol_core import InputError
from tests.simulations import groups, quick, risks


def coded(table):
    return table.assign(group=1.0 * (table["group"] == "g1"))


@pytest.mark.parametrize(
    "as_array",
    [
        pd.DataFrame.to_numpy,
        lambda table: coded(table).to_numpy(),
        lambda table: np.ma.masked_equal(coded(table).fillna(-9).to_numpy(), -9),
    ],
)
def test_an_array_is_read_like_its_frame_with_columns_by_position(as_array):
    table, more, test = (groups(draw=draw) for draw in range(3))
    more = more.drop(columns="y")
    study = quick(table, target="y", per="group", unlabeled=more, test=test)
    array, more, test = map(as_array, (table, more, test))
    other = quick(array, target=4, per=3, unlabeled=more, test=test)
    assert risks(other, "measured") == pytest.approx(risks(study, "measured"))
    predicted, choice = study.pick().pipeline.predict(table), other.pick()
    assert choice.pipeline.predict(array[:, :3]) == pytest.approx(predicted)
    assert choice.predict(array[:, :3])["prediction"].to_numpy() == pytest.approx(predicted)
    assert choice.check(test)["verdict"][0] == "holds"
    assert other.update(as_array(groups(draw=3)), progress=False).last_update.new == 240


def test_named_fields_are_columns():
    table = groups()
    study, other = (quick(t, target="y", per="group") for t in (table, table.to_records(False)))
    pd.testing.assert_frame_equal(other.front, study.front)


@pytest.mark.parametrize("shape", [(), (9,), (9, 2, 2)])
def test_other_shapes_are_refused(shape):
    with pytest.raises(InputError, match="two axes"):
        quick(np.zeros(shape), target=0)
