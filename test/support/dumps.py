import struct

import numpy as np

TYPES = {0: "f4", 1: "u1", 2: "i1", 3: "i2", 4: "i4", 9: "f2", 12: "?", 13: "u2", 108: "i8"}


def read_binary_dump(path):
    """The name and the array in a file of MegEngine's binary dump format."""
    data = path.read_bytes()
    name_length, code, _, *extents = struct.unpack_from("<10I", data)
    array = np.frombuffer(data, TYPES[code], offset=40 + name_length)
    return data[40 : 40 + name_length].decode(), array.reshape(np.trim_zeros(extents, "b"))
