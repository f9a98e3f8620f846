"""Runs clang-tidy on the built sources, skipping those that passed with the same inputs before."""

import hashlib
import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BUILD = ROOT / "build"
PASSED = Path(os.environ["WRENLITE_CACHE"]) / "clang-tidy"


def output_of(*command: str) -> str:
    return subprocess.run(command, cwd=BUILD, check=True, capture_output=True, text=True).stdout


def project_inputs() -> dict[Path, set[Path]]:
    """For each source, the project's files that the compiler read for it."""
    inputs: dict[Path, set[Path]] = {}
    for record in output_of("ninja", "-t", "deps").split("\n\n"):
        paths = [Path(os.path.normpath(BUILD / line.strip())) for line in record.splitlines()[1:]]
        if paths:
            inputs.setdefault(paths[0], set()).update(p for p in paths if p.is_relative_to(ROOT))
    return inputs


def stamp_for(settings: str, inputs: set[Path]) -> Path:
    digest = hashlib.sha256(settings.replace(str(ROOT), "").encode())
    for path in sorted(inputs):
        digest.update(path.read_bytes() if path.exists() else b"")
    return PASSED / digest.hexdigest()


def check(source: Path, stamp: Path) -> bool:
    command = ["clang-tidy", "--quiet", "--extra-arg=-w", "-p", str(BUILD), str(source)]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    if result.returncode == 0:
        stamp.touch()
    else:
        print(result.stdout or result.stderr, flush=True)
    return result.returncode == 0


def main(prefixes: list[str]) -> int:
    PASSED.mkdir(parents=True, exist_ok=True)
    settings = output_of("clang-tidy", "--version").splitlines()[0]
    settings += (ROOT / ".clang-tidy").read_text()
    database = json.loads((BUILD / "compile_commands.json").read_text())
    commands = {Path(entry["file"]): entry["command"] for entry in database}
    inputs = project_inputs()
    stamps = {
        source: stamp_for(settings + command.replace(" -Werror", ""), inputs[source])
        for source, command in commands.items()
        if not source.is_relative_to(BUILD)
        and str(source.relative_to(ROOT)).startswith(tuple(prefixes or [""]))
    }
    due = [source for source, stamp in stamps.items() if not stamp.exists()]
    print(f"clang-tidy: checking {len(due)} of {len(stamps)} sources", flush=True)
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        results = list(pool.map(lambda source: check(source, stamps[source]), due))
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
