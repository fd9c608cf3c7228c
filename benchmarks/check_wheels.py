"""Check that the dependencies resolve to wheels on each supported system, so that installing needs no compiler.

pip install uv
python benchmarks/check_wheels.py

Needs access to a package index. pip cannot do this: its --platform evaluates environment markers for the host.
"""

import argparse
import os
import subprocess
import sys
from pathlib import Path

PYPROJECT_PATH = Path(__file__).resolve().parent.parent / "pyproject.toml"
TARGET_BY_SYSTEM = {
    "Windows, x86-64": "x86_64-pc-windows-msvc",
    "macOS 14, Apple silicon": "aarch64-apple-darwin",
    "Linux, ARM": "aarch64-manylinux_2_28",
    "Linux, x86-64": "x86_64-manylinux_2_28",
}


def find_resolution_error(target: str, python_version: str) -> str | None:
    """Return uv's explanation if the dependencies have no solution that consists of wheels for `target`."""
    command = [sys.executable, "-m", "uv", "pip", "compile", str(PYPROJECT_PATH), "--quiet", "--only-binary", ":all:"]
    command += ["--python-platform", target, "--python-version", python_version]
    environment = os.environ | {"MACOSX_DEPLOYMENT_TARGET": "14.0"}
    process = subprocess.run(command, capture_output=True, text=True, env=environment, check=False)
    return " ".join(process.stderr.split()) if process.returncode else None


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--python-version", default="3.11")
    python_version = parser.parse_args().python_version
    errors = []
    for system, target in TARGET_BY_SYSTEM.items():
        errors.append(find_resolution_error(target, python_version))
        print(f"{system}, Python {python_version}: {errors[-1] or 'all wheels'}", flush=True)
    return 1 if any(errors) else 0


if __name__ == "__main__":
    sys.exit(main())
