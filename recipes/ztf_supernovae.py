"""Train the shipped model `ztf-supernovae`: `make model-ztf-supernovae`."""

import argparse
import logging
from pathlib import Path

import lightsift
from benchmarks.common import DATA
from lightsift.models.bundle import PRETRAINED


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=DATA / "ztf-sn")
    parser.add_argument("--out", type=Path, default=PRETRAINED / "ztf-supernovae")
    arguments = parser.parse_args()
    logging.basicConfig(level=logging.INFO)
    observations, labels = (
        arguments.data / f"{name}.parquet" for name in ("observations", "labels")
    )
    lightsift.train(observations, labels).save(arguments.out)


if __name__ == "__main__":
    main()
