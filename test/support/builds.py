"""Helps tests that build the project again."""

import re
import shutil

from support.abi import BUILD, ROOT
from support.commands import output_of


def setting(name):
    """A CMake setting of the build under test."""
    return re.search(rf"^{name}:\w+=(.*)$", (BUILD / "CMakeCache.txt").read_text(), re.M)[1]


def copy_sources(folder):
    """Makes `folder` a checkout like this one, with the edits that are not committed yet."""
    listing = output_of("git", "ls-files", "-z", "-co", "--exclude-standard", cwd=ROOT)
    for name in listing.split("\0"):
        if (ROOT / name).is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, folder / name)
    return folder


def stripped_size(library, folder):
    output_of("strip", library, "-o", folder / "stripped")
    return (folder / "stripped").stat().st_size
