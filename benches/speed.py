"""Speed of every interface, beside the fastest peer in the same run."""

import argparse
import importlib
import os
import subprocess
import sys
import warnings

PARTS = [
    "drivers",
    "ridge",
    "forecaster",
    "peers",
    "frames",
    "features",
    "files",
    "scale",
    "hierarchy",
    "online",
    "echo",
]

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--m4", metavar="FOLDER", help="holds Hourly-train.csv and Hourly-test.csv")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    args = parser.parse_args()
    # Peers get one thread, and the best BLAS kernels that the machine has.
    os.environ.update(OPENBLAS_NUM_THREADS="1", OMP_NUM_THREADS="1")
    for name in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"):
        os.environ.pop(name, None)
    warnings.simplefilter("ignore")
    if len(args.only) == 1:
        importlib.import_module(f"timings.{args.only[0]}").run(args)
    else:
        # esrnn counts the cores once, so a part that pins itself to one would slow those that follow it.
        for part in args.only:
            subprocess.run([sys.executable, *sys.argv, "--only", part], check=True)
