import re

from support.abi import ROOT


def unindented(code):
    return re.sub(r"(?m)^ +", "", code)


def test_the_examples_of_adding_an_operator_are_real_code():
    page = (ROOT / "docs/adding-operators.md").read_text()
    files = [*ROOT.glob("src/**/*.[ch]*"), *ROOT.glob("dnn/**/*.[ch]*")]
    source = unindented("".join(path.read_text() for path in files))
    examples = re.findall(r"```cpp\n(.*?)```", page, re.DOTALL)
    assert examples
    assert [example for example in examples if unindented(example) not in source] == []
