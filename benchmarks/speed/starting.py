"""What `--help` and opening a study cost, beside the imports that they cannot avoid.

python -m benchmarks.speed.starting STUDY
"""

import argparse
import os
import subprocess
import sys
import time

RUNS = 5


def cost(*arguments):
    """Seconds and peak MiB of a new Python process."""
    start = time.perf_counter()
    process = subprocess.Popen([sys.executable, *arguments], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{arguments} failed.")
    return time.perf_counter() - start, usage.ru_maxrss / 2**10


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("study")
    opening = "import sys; from mol_core import Study; Study.load(sys.argv[1]).front"
    cases = {
        "Python alone": ("-c", ""),
        "--help": ("-m", "mol_core.cli", "--help"),
        "import pandas": ("-c", "import pandas"),
        "a study's front": ("-c", opening, parser.parse_args().study),
    }
    print("case | seconds | peak MiB")
    for name, arguments in cases.items():
        seconds, memory = min(cost(*arguments) for _ in range(RUNS))
        print(f"{name} | {seconds:.2f} | {memory:.0f}")


if __name__ == "__main__":
    main()
