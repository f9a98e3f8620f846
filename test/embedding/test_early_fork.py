"""A fork in the middle of one-time initialisation does not leave the child waiting for its end."""

import re
from pathlib import Path

import pytest
from support.abi import LIBRARY, ROOT
from support.builds import setting
from support.commands import output_of
from support.small_models import write_model

STATIC = LIBRARY.with_name("liblite_static.a")
GUARD = "__cxa_guard_acquire"


@pytest.mark.parametrize("library", [LIBRARY, STATIC], ids=["shared", "static"])
def test_a_child_can_work_whenever_the_fork_came(library, tmp_path):
    program, model = tmp_path / "early_fork", write_model("onnx", tmp_path)
    flags = [f"-I{ROOT / folder}/include" for folder in ("lite", "lite-c")]
    flags += [library, f"-Wl,-rpath,{library.parent}", "-pthread", "-lstdc++", "-lm"]
    flags += ["-lmbedcrypto"] * (setting("WRENLITE_WITH_AES") == "ON")
    output_of("cc", Path(__file__).with_name("early_fork.c"), "-o", program, *flags)

    allocations = int(output_of(program, model, "-1", "30"))
    assert allocations > 100
    for moment in [*range(30), *range(30, allocations, allocations // 50)]:
        output_of(program, model, str(moment), "30")


def test_every_static_of_the_shared_library_delays_forks():
    code = output_of("objdump", "--disassemble", "--no-show-raw-insn", "--section=.text", LIBRARY)
    callers = [part.split("\n")[0] for part in code.split("\n\n") if f"<{GUARD}@" in part]
    assert [re.search("<(.*)>", caller)[1] for caller in callers] == [f"__wrap_{GUARD}"]


@pytest.mark.parametrize("name", [STATIC.name, "libwrenlite_graph.a"])
def test_every_static_of_an_archive_delays_forks(name):
    symbols = output_of("nm", "--print-file-name", "--undefined-only", LIBRARY.with_name(name))
    assert re.findall(rf"([^:]+):\s+U {GUARD}$", symbols, re.M) == ["static_guards.cpp.o"]


def test_nothing_is_initialised_or_locked_where_a_fork_cannot_see_it():
    """These stand for call_once, and for the locks that make a shared_ptr atomic."""
    imports = output_of("nm", "--dynamic", "--undefined-only", LIBRARY)
    assert "__register_atfork" in imports or "pthread_atfork" in imports
    assert re.findall("pthread_once|call_once|_Sp_locker", imports) == []
