"""Time, peak memory and size on disk of `paretoscope fit` as its inputs grow.

python -m benchmarks.speed.scale DATA_FOLDER [pool] [labels] [models] [flights]
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import tomli_w
from pyarrow import csv, parquet

from mol_core import Study

COLUMNS, PART = 20, 100_000


def simulated(rows, seed, groups=2):
    rng = np.random.default_rng(seed)
    x, group = rng.normal(size=(rows, COLUMNS)).round(4), rng.integers(groups, size=rows)
    shared = np.sin(2 * x[:, 0]) + x[:, 1] * x[:, 2] / 2
    raw = shared + np.cos(2 * group) * x[:, 3] + group % 2 * x[:, 4]
    return (
        pd.DataFrame(x)
        .add_prefix("x")
        .assign(group=[f"g{g}" for g in group], amount=raw + rng.normal(size=rows))
        .assign(sick=raw + rng.logistic(size=rows) > 0)
    )


def write_pool(path, rows):
    parts = (simulated(PART, 1 + at).drop(columns=["amount", "sick"]) for at in range(rows // PART))
    tables = (pa.Table.from_pandas(part, preserve_index=False) for part in parts)
    first = next(tables)
    with (csv.CSVWriter if path.suffix == ".csv" else parquet.ParquetWriter)(
        path, first.schema
    ) as writer:
        writer.write(first)
        for table in tables:
            writer.write(table)


def fit(label, scratch, *arguments):
    out, start = scratch / "study", time.perf_counter()
    command = [sys.executable, "-m", "mol_core.cli", "fit", *map(str, arguments), "--out", out]
    with (scratch / "log").open("w") as log:
        _, status, usage = os.wait4(subprocess.Popen(command, stderr=log).pid, 0)
    if status:
        sys.exit((scratch / "log").read_text())
    seconds, study = time.perf_counter() - start, Study.load(out)
    size = sum(path.stat().st_size for path in out.rglob("*.*"))
    print(
        f"{label} | {seconds:.1f} | {usage.ru_maxrss / 2**20:.2f} | {size / 1e6:.0f} | "
        f"{len(study.front)} | {study.bound.epsilon:.2%}",
        flush=True,
    )


def labeled(scratch, rows, target, groups=2):
    table = simulated(rows, 0, groups).drop(columns={"amount": "sick", "sick": "amount"}[target])
    table.to_parquet(scratch / "labeled.parquet")
    return scratch / "labeled.parquet", "--target", target, "--per", "group"


def pool(scratch, _):
    for rows, suffix in ((500_000, "parquet"), (5_000_000, "parquet"), (5_000_000, "csv")):
        write_pool(path := scratch / f"pool.{suffix}", rows)
        for target in ("amount", "sick"):
            arguments = *labeled(scratch, 2000, target), "--unlabeled", path
            fit(f"{rows:,} rows of {suffix}, {target}", scratch, *arguments)


def labels(scratch, _):
    for rows in (2000, 20_000, 200_000):
        fit(f"{rows:,} labels", scratch, *labeled(scratch, rows, "amount"))


def models(scratch, _):
    for count in (200, 2000):
        arguments = *labeled(scratch, 3000, "sick", 3), "--tolerance", 1e-6, "--max-models", count
        fit(f"{count:,} models", scratch, *arguments)


def flights(scratch, folder):
    table = (folder / "flights.parquet").absolute()
    fit("flights by origin", scratch, table, "--target", "arr_delay", "--per", "origin")
    largest = pd.read_parquet(table, columns=["carrier"])["carrier"].value_counts().index[:8]
    objectives = [{"name": c, "target": "arr_delay", "rows": {"carrier": c}} for c in largest]
    recipe = scratch / "recipe.toml"
    recipe.write_text(tomli_w.dumps({"table": str(table), "objectives": objectives}))
    fit("flights by carrier", scratch, recipe)


def main():
    parts = {part.__name__: part for part in (pool, labels, models, flights)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("parts", nargs="*", default=list(parts))
    arguments = parser.parse_args()
    print("case | seconds | peak GiB | MB on disk | models | epsilon")
    with tempfile.TemporaryDirectory() as scratch:
        for name in arguments.parts:
            parts[name](Path(scratch), arguments.data)


if __name__ == "__main__":
    main()
