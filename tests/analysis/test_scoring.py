import io

import numpy as np
import pandas as pd

from mol_core.cli import main
from tests.simulations import groups, quick


def test_predict_tells_of_rows_that_the_model_cannot_know(tmp_path, capsys):
    table = groups().assign(town=np.resize(["Bern", "Basel"], 240))
    quick(table, target="y", per="group", max_models=8).save(tmp_path / "study")
    (tmp_path / "new.csv").write_text("x0,x1,x2,town,prediction\n-,-,-,,kg\n1,2,3,Berne,4\n")
    assert main(["predict", str(tmp_path / "study"), str(tmp_path / "new.csv")]) == 0
    written = capsys.readouterr()
    assert "'town' of 1 of 2 rows, such as 'Berne'" in written.err
    assert "Every feature is missing in 1 of 2 rows" in written.err
    assert pd.read_csv(io.StringIO(written.out))["input.prediction"].tolist() == ["kg", "4"]
