"""Writes .wren files with packed weights, and finds their parts as docs/wren-format.md has them."""

import struct
from dataclasses import dataclass

from support.isa import INSTRUCTION_SETS
from support.lite import Network

ALL_ISAS = ",".join(INSTRUCTION_SETS)


@dataclass
class Form:
    key: str
    start: int
    size: int
    # Where the file stores the last two.
    offset_field: int
    size_field: int


def prepack(model, inputs, instruction_sets, path):
    network = Network(model)
    for name, array in inputs.items():
        network.input(name).write(array)
    network.save_prepacked(path, instruction_sets)
    return path.read_bytes()


def header_bytes(file):
    return 32 if file[8] == 1 else 48


def without_checksums(file):
    """The same model as a file of version 1, in which a test can change things unnoticed."""
    structure_bytes, file_bytes = struct.unpack_from("<QQ", file, 16)
    header = file[:8] + struct.pack("<QQQ", 1, structure_bytes + 16, file_bytes)
    return header + file[48 : 48 + structure_bytes] + bytes(16) + file[48 + structure_bytes :]


def weights_start(file):
    return (header_bytes(file) + struct.unpack_from("<Q", file, 16)[0] + 63) // 64 * 64


def forms_in(file):
    def number(code, at):
        return struct.unpack_from(f"<{code}", file, at)[0]

    def follow(at):
        return at + number("I", at)

    def field(table, index):
        fields = table - number("i", table)
        offset = number("H", fields + 4 + 2 * index) if 4 + 2 * index < number("H", fields) else 0
        return offset and table + offset

    def tables(at):
        return [follow(follow(at) + 4 + 4 * i) for i in range(at and number("I", follow(at)))]

    def read(form):
        key, offset, size = follow(field(form, 0)), field(form, 1), field(form, 2)
        text = file[key + 4 : key + 4 + number("I", key)].decode()
        return Form(
            text, weights_start(file) + number("Q", offset), number("Q", size), offset, size
        )

    tensors = tables(field(follow(header_bytes(file)), 1))
    return [read(form) for tensor in tensors for form in tables(field(tensor, 3))]


def without_plain_weights(file):
    """For a model whose constants are all packed: it gives right results only from their forms."""
    start, end = weights_start(file), min(form.start for form in forms_in(file))
    return file[:start] + bytes(end - start) + file[end:]
