"""From a clean clone, how long until the course is ready: start.py against plain pip.

    python3 benchmarks/install.py [--rounds N]

Each route gets its own clone of the last commit and empty caches, and is timed from making the environment until
`course --help` has answered. The routes take turns to go first. Exits with 1 if start.py takes over half as long.
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
TARGET = 0.5


def seconds(route: str) -> float:
    with tempfile.TemporaryDirectory() as scratch:
        clone = Path(scratch, "course")
        subprocess.run(["git", "clone", "--quiet", str(ROOT), str(clone)], check=True)
        python = str(clone / ".venv" / ("Scripts/python.exe" if os.name == "nt" else "bin/python"))
        steps = {
            "start.py": [[sys.executable, "start.py", "--help"]],
            "pip": [
                [sys.executable, "-m", "venv", ".venv"],
                [python, "-m", "pip", "install", "-r", "requirements.txt"],
                [python, "-P", "-m", "course_kit", "--help"],
            ],
        }[route]
        env = os.environ | {"PIP_CACHE_DIR": str(Path(scratch, "pip")), "UV_CACHE_DIR": str(Path(scratch, "uv"))}
        began = time.perf_counter()
        for step in steps:
            result = subprocess.run(step, cwd=clone, env=env, capture_output=True, check=False)
            if result.returncode:
                sys.exit(f"{' '.join(step)} failed:\n{result.stderr.decode(errors='replace')}")
        return time.perf_counter() - began


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--rounds", type=int, default=2, choices=range(1, 10), metavar="N")
    ratios = []
    for number in range(parser.parse_args().rounds):
        took = {route: seconds(route) for route in (("pip", "start.py") if number % 2 else ("start.py", "pip"))}
        ratios.append(took["start.py"] / took["pip"])
        print(f"start.py {took['start.py']:.1f} s, pip {took['pip']:.1f} s, ratio {ratios[-1]:.2f}", flush=True)
    ratio = statistics.median(ratios)
    print(f"Median ratio {ratio:.2f}; the target is at most {TARGET}.")
    return int(ratio > TARGET)


if __name__ == "__main__":
    sys.exit(main())
