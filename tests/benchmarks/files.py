"""Reading files: speed against pyarrow and MOA, and memory against the file's size.

Run with `python -m tests.benchmarks.files`. It writes about 1 GB to the temporary folder.
"""

import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv

from tests.benchmarks.peers import best_seconds, print_table, run_java
from workbench.plugins.streams import File

# VmHWM starts afresh in a new program, whereas getrusage would report its parent's peak too.
PEAK = """
import sys
from workbench.cli import main
assert main(sys.argv[1:]) == 0
print(next(line.split()[1] for line in open("/proc/self/status") if line.startswith("VmHWM")))
"""


def shapes():
    """Each table's columns, by its description."""
    random = np.random.default_rng(1)

    def numbers(rows, count, digits):
        return {f"x{n}": random.random(rows).round(digits) for n in range(count)}

    def words(rows, values):
        return np.array([f"v{n}" for n in range(values)])[random.integers(values, size=rows)]

    rows = 1_000_000
    yield "6 numbers of 6 digits", numbers(rows, 6, 6) | {"class": words(rows, 2)}
    yield "10 numbers of 17 digits", numbers(rows // 2, 10, 20) | {"class": words(rows // 2, 2)}
    yield "7 numbers, 3 nominals", numbers(rows, 7, 4) | {f"c{n}": words(rows, 20) for n in range(4)}
    yield "20 nominals", {f"c{n}": words(rows // 2, 5) for n in range(21)}
    yield "500 numbers", numbers(rows // 50, 500, 4) | {"class": words(rows // 50, 50)}


def write(path, columns, repeats=1):
    def kind(cells):
        return "numeric" if cells.dtype.kind == "f" else "{" + ",".join(np.unique(cells)) + "}"

    header = ",".join(columns)
    if path.suffix == ".arff":
        attributes = (f"@attribute {name} {kind(cells)}" for name, cells in columns.items())
        header = "\n".join(["@relation r", *attributes, "@data"])
    options = pyarrow.csv.WriteOptions(include_header=False, quoting_style="none")
    table = pa.table(columns)
    with path.open("wb") as file:
        file.write(f"{header}\n".encode())
        for _ in range(repeats):
            pyarrow.csv.write_csv(table, file, options)
    return path


def read(path):
    with File(path=path).start() as source:
        for _ in source.batches():
            pass


def speeds(folder):
    for name, columns in shapes():
        rows = len(next(iter(columns.values())))
        csv, arff = (write(folder / f"speed.{suffix}", columns) for suffix in ("csv", "arff"))
        arrow = rows / best_seconds(partial(pyarrow.csv.read_csv, csv))
        moa = float(run_java("ReadArff", arff)[0][0])
        ours = [rows / best_seconds(partial(read, path)) for path in (csv, arff)]
        rates = [f"{rate:,.0f}" for rate in (*ours, arrow, moa)]
        yield name, *rates, *(f"{rate / peer:.2f}" for peer in (arrow, moa) for rate in ours)


def peak_megabytes(*command):
    done = subprocess.run([sys.executable, "-c", PEAK, *command], capture_output=True, text=True, check=True)
    return int(done.stdout.split()[-1]) / 1024


def peaks(folder):
    columns = next(shapes())[1]
    paths = [str(write(folder / f"{repeats}.csv", columns, repeats)) for repeats in (1, 10)]
    run = ("run", "--learner", "NaiveBayes", "--stream")
    peak_megabytes(*run, paths[0])  # Compiling takes memory too, once.
    for name, command, stream in (
        ("run", run, "{}"),
        ("describe", ("describe",), "{}"),
        ("run, shuffled", run, "Shuffle(stream=File(path={!r}))"),
    ):
        small, large = (peak_megabytes(*command, stream.format(path)) for path in paths)
        yield name, f"{small:.0f}", f"{large:.0f}", f"{large / small - 1:+.0%}"


def main():
    with tempfile.TemporaryDirectory() as folder:
        print("Rows per second. The aims: half of pyarrow's, with all its threads, and 3 times MOA's.\n")
        ratios = [f"{ours} / {peer}" for peer in ("pyarrow", "MOA") for ours in ("CSV", "ARFF")]
        print_table(["Columns", "CSV", "ARFF", "pyarrow CSV", "MOA ARFF", *ratios], speeds(Path(folder)))
        print("Peak memory in MB, on Linux. The aims: under 600, and growth under 20%.\n")
        print_table(["Command", "1M rows", "10M rows", "Growth"], peaks(Path(folder)))


if __name__ == "__main__":
    main()
