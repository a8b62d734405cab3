"""Speed of every interface, beside the fastest peer in the same run."""

import argparse
import importlib
import os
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
    for part in args.only:
        importlib.import_module(f"timings.{part}").run(args)
