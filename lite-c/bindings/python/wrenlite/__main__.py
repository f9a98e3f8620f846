"""usage: python -m wrenlite (SCRIPT | -m MODULE | -c CODE) [ARGUMENT...]

Runs a Python program with Wrenlite in the place of ONNX Runtime."""

import os
import sys

from ._replace import replace_in_child_processes


def main() -> int | str:
    arguments = sys.argv[1:]
    if arguments in (["-h"], ["--help"]):
        print(__doc__)
        return 0
    if not arguments or (arguments[0].startswith("-") and arguments[0] not in ("-m", "-c")):
        return __doc__
    if sys.flags.ignore_environment:
        return (
            "-E and -I make Python ignore PYTHONPATH: call wrenlite.replace_onnxruntime() instead"
        )
    # A new interpreter starts the program exactly as Python would. Under runpy, numpy would
    # already be loaded, and deaf to variables such as OMP_NUM_THREADS that the program sets.
    *options, module = sys.orig_argv[1 : -len(arguments)]
    flags = options.pop() if module == "wrenlite" else module.removesuffix("wrenlite")
    if flags != "-m":  # as in -um
        options.append(flags.removesuffix("m"))
    command = [sys.executable, *options, *arguments]
    replace_in_child_processes()
    if os.name == "nt":  # where exec would return to the shell at once
        import subprocess

        return subprocess.call(command)
    os.execv(sys.executable, command)


sys.exit(main())
