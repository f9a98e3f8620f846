"""Writers of packed and encrypted models, made from the format's description alone."""

import struct

import flatbuffers

HASH_KEY, STREAM_KEY = 0x686B66676A65696C, 0x7A7B7D78797E7F7C


def pack(model, info=None, *, name="net", model_cipher="NONE", info_cipher="NONE", parser=None):
    builder = flatbuffers.Builder()

    def table(*fields):
        builder.StartObject(len(fields))
        for slot, field in enumerate(fields):
            builder.PrependUOffsetTRelativeSlot(slot, field, 0)
        return builder.EndObject()

    names = (name, info_cipher, parser or "LITE_default", model_cipher)
    header = table(*map(builder.CreateString, names))
    info = 0 if info is None else table(builder.CreateByteVector(info))
    entry = table(header, info, table(builder.CreateByteVector(model)))
    builder.StartVector(4, 1, 4)
    builder.PrependUOffsetTRelative(entry)
    builder.Finish(table(builder.EndVector()))
    return b"packed_model" + bytes(builder.Output())


def key_stream(key):
    s, j = list(range(256)), 0
    for i in range(256):
        j = (j + s[i] + key.to_bytes(8, "little")[i % 8]) % 256
        s[i], s[j] = s[j], s[i]

    def outputs(i=0, j=0):
        while True:
            i = (i + 1) % 256
            j = (j + s[i]) % 256
            s[i], s[j] = b, a = s[j], s[i]
            c = s[(i << 5 ^ j >> 3) % 256] + s[(j << 5 ^ i >> 3) % 256]
            yield (s[(a + b) % 256] + s[(c ^ 0xAA) % 256]) % 256 ^ s[(j + b) % 256]

    stream = outputs()
    xor(bytes(768), stream)
    xor(bytes(next(stream)), stream)
    return stream


def xor(data, stream):
    return bytes(byte ^ next(stream) for byte in data)


def checksum(data, value):
    for (word,) in struct.iter_unpack("<Q", data):
        word = (word ^ word >> 23) * 0x2127599BF4325C37 % 2**64
        value = (value ^ word ^ word >> 47) * 0x880355F21E6D1965 % 2**64
    return struct.pack("<Q", value)


def padded(data):
    return data + bytes(-len(data) % 8)


def encrypt_simple_fast_rc4(plain, hash_key=HASH_KEY, stream_key=STREAM_KEY):
    body = xor(padded(plain), key_stream(stream_key))
    return body + checksum(body, hash_key)


def encrypt_rc4(plain, hash_key=HASH_KEY, stream_key=STREAM_KEY):
    inner_key = checksum(padded(plain), hash_key)
    middle = xor(padded(plain), key_stream(int.from_bytes(inner_key, "little")))
    tag = xor(inner_key, iter(checksum(middle, hash_key)))
    return xor(middle + tag, key_stream(stream_key))
