"""The library is small, and only its platform layer deals with the system."""

import platform
import re

import pytest
from support.abi import BUILD, LIBRARY, ROOT
from support.builds import stripped_size
from support.commands import output_of


@pytest.mark.skipif(platform.machine() != "x86_64", reason="the limit is for x86-64")
def test_the_stripped_library_is_at_most_4_mb(tmp_path):
    assert stripped_size(LIBRARY, tmp_path) <= 4_000_000


def imports(*files):
    listing = output_of("nm", "--undefined-only", "--format=just-symbols", *files)
    # Names with an underscore in front are the compiler's and the C++ library's.
    return {name.split("@")[0] for name in listing.split() if name[0].isalpha()}


def test_only_the_platform_layer_calls_anything_but_standard_c(tmp_path):
    # The build's folder may also hold objects whose sources are gone.
    commands = (BUILD / "compile_commands.json").read_text()
    listed = re.findall(r" -o ((?:dnn|src|lite|lite-c)/\S+\.o) ", commands)
    objects = [BUILD / path for path in listed if "core/platform/" not in path]
    objects = [path for path in objects if path.exists()]
    names = imports(*objects) & imports(LIBRARY, BUILD / "bin/load_and_run")
    assert "memcpy" in names
    # The compiler makes sincos of sin and cos. The rest come from the headers of the C++ library,
    # spdlog and fmt, which have their own way for each system.
    names -= {"sincos", "sincosf", "sched_yield", "nanosleep", "syscall", "localtime_r", "gmtime_r"}
    names -= {"getpid", "tzset", "fileno", "isatty"}
    headers = "ctype locale math stdio stdlib string time wchar wctype"
    source = "".join(f"#include <{name}.h>\n" for name in headers.split())
    uses = " ".join(f"(void)&{name};" for name in names if not name.startswith("pthread_"))
    (tmp_path / "use.c").write_text(f"{source}void use(void) {{ {uses} }}")
    output_of("cc", "-std=c17", "-fsyntax-only", tmp_path / "use.c")


SYSTEM_USE = re.compile(
    # Any C header but those of the dependencies and the public C API.
    r"#\s*include <(?!fmt/|hwy/|spdlog/|gflags/|mbedtls/|psa/|stb|sanitizer/|xxhash|cblas"
    r"|stddef|stdint)[\w/]+\.h>"
    r"|\b(_WIN32|__linux__|__APPLE__|__ANDROID__|__GLIBC__|__EMSCRIPTEN__|__builtin_cpu_\w+)\b"
    r'|"/(proc|sys|dev|tmp)/'
    # On Windows these take a path in a legacy code page, or memory that free() cannot release.
    r"|\b(fopen|[io]fstream|aligned_alloc)\b"
)


def test_only_the_platform_layer_names_a_system():
    exempt = ("dnn/core/platform/", "dnn/cuda/", "lite/include/", "lite-c/bindings/")
    sources = {
        name: path.read_text()
        for layer in ("dnn", "src", "lite", "lite-c")
        for path in (ROOT / layer).rglob("*")
        if path.suffix in (".h", ".c", ".cpp")
        and not (name := str(path.relative_to(ROOT))).startswith(exempt)
    }
    assert "lite/load_and_run/main.cpp" in sources
    assert SYSTEM_USE.search((ROOT / "dnn/core/platform/windows.cpp").read_text())
    uses = {name: use[0] for name, text in sources.items() if (use := SYSTEM_USE.search(text))}
    assert uses == {}


def test_no_code_is_made_at_run_time():
    assert "mprotect" not in imports(LIBRARY)
    segments = output_of("readelf", "--segments", "--dynamic", "--wide", LIBRARY)
    assert " RWE " not in segments
    assert "TEXTREL" not in segments
