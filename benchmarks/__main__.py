"""Run the benchmarks that are named, or all of them, each in a process of its own."""

import os
import subprocess
import sys
from pathlib import Path

_SUPPORT = {"__init__", "__main__", "common", "commands"}


def main() -> None:
    known = sorted({path.stem for path in Path(__file__).parent.glob("*.py")} - _SUPPORT)
    names = sys.argv[1:] or known
    if unknown := set(names) - set(known):
        sys.exit(f"no benchmark is called {min(unknown)}; there are: {', '.join(known)}")
    # It would hold NumPy to an older processor's instructions, for us and the peers alike.
    os.environ.pop("OPENBLAS_CORETYPE", None)
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    for name in names:
        script = f"from benchmarks.{name} import main; main()"
        subprocess.run([sys.executable, "-c", script], check=True)


main()
