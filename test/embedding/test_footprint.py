"""The library is small, and asks of the system only what phones offer too."""

import platform

import pytest
from support.abi import BUILD, LIBRARY
from support.builds import stripped_size
from support.commands import output_of


@pytest.mark.skipif(platform.machine() != "x86_64", reason="the limit is for x86-64")
def test_the_stripped_library_is_at_most_4_mb(tmp_path):
    assert stripped_size(LIBRARY, tmp_path) <= 4_000_000


def imports(*files):
    listing = output_of("nm", "--undefined-only", "--format=just-symbols", *files)
    # Names with an underscore in front are the compiler's and the C++ library's.
    return {name.split("@")[0] for name in listing.split() if name[0].isalpha()}


def test_only_the_platform_file_goes_beyond_c_and_posix(tmp_path):
    objects = [
        path
        for layer in ("dnn", "src", "lite", "lite-c", "third_party")
        for path in (BUILD / layer).rglob("*.o")
        if path.name != "platform.cpp.o" and "load_and_run" not in str(path)
    ]
    names = imports(*objects) & imports(LIBRARY)
    assert "memcpy" in names
    # The compiler makes sincos of sin and cos, spdlog has a way for each system to ask for a
    # thread's id, and Android and Apple have the last two.
    names -= {"sincos", "sincosf", "syscall", "lgamma_r", "dladdr"}
    headers = (
        "ctype dlfcn fcntl locale math pthread sched stdio stdlib string sys/mman sys/stat time"
    )
    source = "".join(f"#include <{name}.h>\n" for name in [*headers.split(), "unistd"])
    source += f"void use(void) {{ {' '.join(f'(void)&{name};' for name in names)} }}"
    (tmp_path / "use.c").write_text(source)
    output_of("cc", "-std=c17", "-D_POSIX_C_SOURCE=200809L", "-fsyntax-only", tmp_path / "use.c")


def test_no_code_is_made_at_run_time():
    assert "mprotect" not in imports(LIBRARY)
    segments = output_of("readelf", "--segments", "--dynamic", "--wide", LIBRARY)
    assert " RWE " not in segments
    assert "TEXTREL" not in segments
