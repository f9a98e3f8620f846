import pytest
from support.abi import ROOT
from support.commands import output_of


@pytest.mark.parametrize("macro", ["-DDEBUG=1", "-DDEBUG=0", "-DDEBUG=", "-UDEBUG"])
@pytest.mark.parametrize(("language", "standard"), [("c", "c11"), ("c++", "c++11")])
def test_the_levels_and_a_hosts_debug_macro_survive_each_other(language, standard, macro):
    flags = [f"-I{ROOT / folder}/include" for folder in ("lite", "lite-c")]
    flags += [macro, f"-x{language}", f"-std={standard}", "-Wall", "-Wextra", "-Werror"]
    output_of("cc", *flags, "-fsyntax-only", ROOT / "test/lite/abi/log_levels.c")
