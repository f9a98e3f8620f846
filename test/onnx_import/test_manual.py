import re

from support.abi import ROOT


def test_the_examples_of_adding_an_operator_are_real_code():
    page = (ROOT / "docs/adding-operators.md").read_text()
    files = [*ROOT.glob("src/ops/*.*"), *ROOT.glob("src/formats/onnx/rules/*")]
    source = "".join(path.read_text() for path in files)
    examples = re.findall(r"```cpp\n(.*?)```", page, re.DOTALL)
    assert examples
    for example in examples:
        assert example in source
