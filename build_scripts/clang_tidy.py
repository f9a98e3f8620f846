"""Runs clang-tidy on the built sources, skipping those that passed with the same inputs before.

Most of a source's time goes to the standard headers, so sources are checked in batches, joined into
one file. A batch can only pass its sources: one that is blamed for anything is checked by itself.
"""

import hashlib
import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BUILD = ROOT / "build"
PASSED = Path(os.environ["WRENLITE_CACHE"]) / "clang-tidy"
BATCH_SIZE = 24
# The flags that name one object, that only GCC knows, or that serve its precompiled headers.
IGNORED_FLAGS = re.compile(
    r" (-[co] \S+|-Werror|-mstringop\S+"
    r"|-Winvalid-pch|-MD|-fpch-deps|-include \S+|-I\S+/precompiled/\S+)(?= |$)"
)
# What a formatted source declares at namespace scope, roughly. A miss only costs time.
DECLARATION = re.compile(
    r"^(?:struct|class|enum class|enum|using) (?!namespace)(?:\w+::)*(\w+)"
    r"|^(?!namespace)[\w\[][\w:<>,*&\[\] ]*? (\w+)(?:\(| =|\[|\{|;)",
    re.MULTILINE,
)


@dataclass
class Source:
    path: Path
    flags: str
    stamp: Path

    @cached_property
    def text(self) -> str:
        """With a suffix on its constants, because sources of several folders may share a name."""
        text = self.path.read_text().removesuffix("\n") + "\n"
        for name in re.findall(r"(?m)^constexpr [^=(]*? (k[A-Z]\w*)(?:\[\])? =", text):
            text = re.sub(rf"(?<!::)\b{name}\b", f"{name}{self.stamp.name[:8]}", text)
        return text

    @cached_property
    def names(self) -> set[str]:
        return {kind or other for kind, other in DECLARATION.findall(self.text)}

    @cached_property
    def stands_alone(self) -> bool:
        """A macro could change what the sources after it mean."""
        return self.path.suffix != ".cpp" or "#define" in self.text


def output_of(*command: str) -> str:
    return subprocess.run(command, cwd=BUILD, check=True, capture_output=True, text=True).stdout


def project_inputs() -> dict[Path, set[Path]]:
    """For each object, the project's files that the compiler read for it."""
    inputs: dict[Path, set[Path]] = {}
    for record in output_of("ninja", "-t", "deps").strip().split("\n\n"):
        target, *lines = record.splitlines()
        paths = {Path(os.path.normpath(BUILD / line.strip())) for line in lines}
        inputs[BUILD / target.split(": #deps")[0]] = {p for p in paths if p.is_relative_to(ROOT)}
    return inputs


def stamp_for(settings: str, inputs: set[Path]) -> Path:
    digest = hashlib.sha256(settings.replace(str(ROOT), "").encode())
    for path in sorted(inputs):
        digest.update(path.read_bytes() if path.exists() else b"")
    return PASSED / digest.hexdigest()


def members_of(compiled: Path) -> list[Path]:
    """The project's sources in a file that the build compiles."""
    if compiled.is_relative_to(BUILD / "batches"):
        return [ROOT / name for name in re.findall(r'"(.+)"', compiled.read_text())]
    return [] if compiled.is_relative_to(BUILD) else [compiled]


def built_sources(prefixes: tuple[str, ...]) -> list[Source]:
    settings = output_of("clang-tidy", "--version").splitlines()[0]
    settings += (ROOT / ".clang-tidy").read_text()
    database = json.loads((BUILD / "compile_commands.json").read_text())
    inputs = project_inputs()
    sources = []
    for path, command in {Path(entry["file"]): entry["command"] for entry in database}.items():
        words = shlex.split(command)
        flags = " ".join(IGNORED_FLAGS.sub("", command).split()[1:])
        for member in members_of(path):
            if str(member.relative_to(ROOT)).startswith(prefixes):
                read = inputs[BUILD / words[words.index("-o") + 1]] | {member}
                sources.append(Source(member, flags, stamp_for(f"{settings}{flags}{member}", read)))
    return sources


def batches_of(sources: list[Source]) -> list[list[Source]]:
    def fits(source: Source, batch: list[Source]) -> bool:
        return (
            len(batch) < BATCH_SIZE
            and source.flags == batch[0].flags
            and not (source.stands_alone or batch[0].stands_alone)
            and not any(source.names & other.names for other in batch)
        )

    batches: list[list[Source]] = []
    for source in sources:
        batch = next((batch for batch in batches if fits(source, batch)), None)
        if batch is None:
            batches.append([source])
        else:
            batch.append(source)
    return sorted(batches, key=len, reverse=True)


def tidy(file: Path, flags: str) -> subprocess.CompletedProcess[str]:
    command = ["clang-tidy", "--quiet", str(file), "--", "-w", "-ferror-limit=0"]
    return subprocess.run(command + shlex.split(flags), cwd=BUILD, capture_output=True, text=True)


def blamed_in(batch: list[Source]) -> list[Source]:
    # Joined, not included, because some checks look only at the main file.
    with tempfile.NamedTemporaryFile("w", suffix=".cpp", dir=BUILD) as file:
        file.write("".join(source.text for source in batch))
        file.flush()
        result = tidy(Path(file.name), batch[0].flags)
    if result.returncode == 0:
        return []
    owners = [source for source in batch for _ in range(source.text.count("\n"))]
    place = rf"(?m)^{re.escape(file.name)}:(\d+):\d+: "
    # For an error in a header, the notes say which source led there.
    lines = re.findall(place + "error", result.stdout) or re.findall(place, result.stdout)
    paths = {owners[min(int(line), len(owners)) - 1].path for line in lines}
    return [source for source in batch if source.path in paths] or batch


def check(batch: list[Source]) -> bool:
    if len(batch) == 1:
        result = tidy(batch[0].path, batch[0].flags)
        if result.returncode != 0:
            print(result.stdout or result.stderr, flush=True)
            return False
    elif batch and (blamed := blamed_in(batch)):
        rest = [source for source in batch if source not in blamed]
        return all([check(rest), *(check([source]) for source in blamed)])
    for source in batch:
        source.stamp.touch()
    return True


def main(prefixes: list[str]) -> int:
    PASSED.mkdir(parents=True, exist_ok=True)
    sources = built_sources(tuple(prefixes or [""]))
    due = [source for source in sources if not source.stamp.exists()]
    print(f"clang-tidy: checking {len(due)} of {len(sources)} sources", flush=True)
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        results = list(pool.map(check, batches_of(due)))
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
