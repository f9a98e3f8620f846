"""What binaries that are already built rely on."""

import re
import shutil
import subprocess
from pathlib import Path

import pytest
from support.abi import BUILD, LIBRARY, ROOT
from support.packing import encrypt_rc4
from support.tiny_models import DENSE

FOLDER = Path(__file__).parent / "abi"
SHIM = BUILD / "lib/libwrenlite_1_8.so"


def output_of(*command):
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def exports(library):
    listing = output_of("nm", "--dynamic", "--defined-only", "--format=just-symbols", library)
    return set(listing.split())


def test_the_library_exports_the_c_api_the_cpp_api_and_nothing_else():
    symbols = {name for name in exports(LIBRARY) if not re.match(r"_Z(T[ISV])?NK?4lite", name)}
    assert symbols == set((FOLDER / "symbols.txt").read_text().split())


def test_the_library_needs_only_the_c_and_cpp_runtimes():
    needed = set(re.findall(r"NEEDED\s+([\w+]+)", output_of("objdump", "-p", LIBRARY)))
    assert "libc" in needed
    assert needed <= {"libc", "libm", "libgcc_s", "libstdc++", "ld"}


@pytest.mark.parametrize("shared_headers", ["lite/include", "lite/include/lite"])
def test_struct_layouts_and_enum_values(shared_headers):
    includes = [f"-I{ROOT / folder}" for folder in (shared_headers, "lite-c/include")]
    output_of("cc", "-fsyntax-only", "-Wall", "-Werror", *includes, FOLDER / "layouts.c")


@pytest.mark.parametrize("cuda", [0, 1])
def test_the_build_config_has_megengine_lites_macros(tmp_path, cuda):
    (tmp_path / "client.c").write_text(f"""#include <lite_build_config.h>
        #if !LITE_BUILD_WITH_MGE || !LITE_ENABLE_EXCEPTION || !LITE_ENABLE_LOGGING
        #error
        #elif LITE_WITH_CUDA != {cuda} || LITE_BUILD_WITH_RKNPU || LITE_ASSERT_LOC
        #error
        #endif""")
    options = ["-Wundef", "-Werror", f"-I{ROOT / 'lite/include'}", *["-DLITE_WITH_CUDA=1"] * cuda]
    output_of("cc", "-fsyntax-only", *options, tmp_path / "client.c")


def test_a_program_linked_for_1_8_runs_when_the_shim_takes_the_librarys_place(tmp_path):
    assert len(exports(SHIM)) == 4
    program = tmp_path / "program"
    link = [f"-L{LIBRARY.parent}", "-llite_shared", "-Wl,-rpath,$ORIGIN"]
    output_of("cc", FOLDER / "client_1_8.c", "-o", program, *link)
    shutil.copy(SHIM, tmp_path / "liblite_shared.so")
    shutil.copy(BUILD / "lib/liblite_shared.so.1", tmp_path)
    (tmp_path / "model").write_bytes(encrypt_rc4(DENSE))
    assert output_of(program, tmp_path / "model").splitlines() == ["3 40", "3 8", "x y"]


def test_a_program_links_against_the_static_library(tmp_path):
    includes = [f"-I{ROOT / folder}/include" for folder in ("lite", "lite-c")]
    link = [BUILD / "lib/liblite_static.a", "-lmbedcrypto", "-lstdc++", "-lm"]
    output_of(
        "cc", ROOT / "example/api/own_buffers.c", "-o", tmp_path / "program", *includes, *link
    )
    (tmp_path / "model").write_bytes(DENSE)
    assert output_of(tmp_path / "program", tmp_path / "model").startswith("13 0")
