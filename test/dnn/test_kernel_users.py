"""A build for particular models keeps the kernels that their composite operators expand into.

The guards in dnn/ list those operators by hand. Here they are found as the linker would find them,
by following the relocations of the static library from each operator's vtable.
"""

import collections
import re

import pytest
from support.abi import BUILD, ROOT
from support.commands import output_of

VTABLE = re.compile(r"_ZTVN8wrenlite8Operator5ModelINS_3ops\d+(\w+)EEE")
# The compiler pools unnamed constants here, so they are told apart by their offsets.
POOLS = {".data.rel.ro", ".data.rel.ro.local"}
# The operators that bind each guarded entry.
BINDERS = {
    "conv_transpose": ["ConvTranspose"],
    "pool": ["Pool"],
    "select": ["Where"],
    "concat": ["Concat"],
    "gather": ["Gather", "GatherElements", "GatherND"],
    "element_gather": ["GatherElements", "GatherND"],
    "scatter": ["ScatterElements", "ScatterND"],
    "nonzero": ["NonZero"],
    "cumsum": ["CumSum"],
    "top_k": ["TopK"],
    "unsort": ["ArgsortBackward"],
}
# Their entries are guarded by their own names alone.
NEVER_EXPANDED_INTO = [
    "ArgExtreme",
    "Dropout",
    "Recurrent",
    "UnpackBits",
    "WeightOnlyGather",
]


def add_references(references, member, listing):
    sections = dict(re.findall(r"^ *\[ *(\d+)\] (\S+)", listing, re.M))
    symbols = re.findall(r"(LOCAL|GLOBAL|WEAK) +\w+ +(\d+) (\S+)$", listing, re.M)
    local = {name for binding, _, name in symbols if binding == "LOCAL"}
    for _, index, name in symbols:
        references[(member, name) if name in local else name].add((member, sections[index]))
    for section, table in re.findall(r"section '\.rela(\S+)'(.*?)\n\n", listing, re.S):
        rows = re.findall(r"^(\w+) +\w+ R_\w+ +\w+ (\S+) ([-+]) (\w+)$", table, re.M)
        for offset, name, sign, addend in rows:
            source = (
                (member, section, int(offset, 16) // 8) if section in POOLS else (member, section)
            )
            target = (member, name) if name in local else name
            if name in POOLS:
                # An x86 operand is relative to its own end, so its addend is 4 too low.
                target = (member, name, (int(sign + addend, 16) + 4) // 8)
            references[source].add(target)


def reachable(references, root):
    found, pending = {root}, [root]
    while pending:
        new = references.get(pending.pop(), set()) - found
        found |= new
        pending += new
    return found


def read_references(library):
    references = collections.defaultdict(set)
    for member, listing in enumerate(output_of("readelf", "-WSrs", library).split("\nFile: ")):
        add_references(references, member, listing)
    return references


@pytest.fixture(scope="module")
def users():
    """For each operator, those whose code can make one."""
    references = read_references(BUILD / "lib/liblite_static.a")
    vtables = {s: m[1] for s in references if isinstance(s, str) and (m := VTABLE.fullmatch(s))}
    found = collections.defaultdict(set)
    for vtable, user in vtables.items():
        for made in reachable(references, vtable) & vtables.keys():
            found[vtables[made]].add(user)
    assert "Argsort" in found["TopK"], "the relocations were not followed"
    return found


@pytest.mark.parametrize("entry", BINDERS)
def test_a_guard_names_every_operator_that_reaches_its_entry(users, entry):
    guards = (ROOT / "dnn/core/kernel_users.h").read_text()
    listed = re.search(rf"require_{entry}_user\(\) {{.*?require_any_operator<(.*?)>", guards, re.S)
    needed = set().union(*(users[binder] for binder in BINDERS[entry]))
    assert needed - set(re.findall(r'"(\w+)"', listed[1])) == set()


@pytest.mark.parametrize(
    ("operator", "flag"), [("FusedAttention", "kFusesAttention"), ("Rotate", "kRotates")]
)
def test_a_flag_names_every_operator_that_expands_into_a_fused_one(users, operator, flag):
    guards = (ROOT / "dnn/core/kernel_users.h").read_text()
    listed = re.findall(r'"operator", "(\w+)"', re.search(rf"{flag} =(.*?);", guards, re.S)[1])
    assert users[operator] - set(listed) == {operator}


def test_only_one_operator_writes_caches(users):
    assert users["CacheWrite"] == {"CacheWrite", "GroupQueryAttention"}


@pytest.mark.parametrize("operator", NEVER_EXPANDED_INTO)
def test_no_other_operator_reaches_an_entry_with_a_plain_guard(users, operator):
    assert users[operator] == {operator}
