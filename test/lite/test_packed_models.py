"""Packed models, their info, and ciphers."""

import ctypes
import json
import struct
from ctypes import CFUNCTYPE, POINTER, byref, c_char_p, c_int, c_size_t, c_void_p

import numpy as np
import onnx
import pytest
from support import abi, packing
from support.abi import LiteError, call, get
from support.lite import Network, layout_of, run
from support.packing import encrypt_rc4, encrypt_simple_fast_rc4, pack
from support.tiny_models import DENSE, dense

X = np.array([[1, 2, 3], [4, 5, -6]], np.float32)
INFO = {
    "valid": True,
    "name": "net",
    "version": "8.9999.0",
    "backend": "MGE",
    "device": {"type": "CPU", "device_id": 2, "number_threads": 3},
    "options": {"weight_preprocess": True},
    "IO": {"inputs": [{"name": "x", "dtype": "float32", "shape": {"dim0": 5, "dim1": 3}}]},
    "extra_info": {"classes": ["chat", "élan"]},
}
Parser = CFUNCTYPE(
    c_int, c_void_p, c_size_t, c_char_p, POINTER(abi.Config), POINTER(abi.NetworkIO),
    POINTER(c_int), POINTER(c_size_t), POINTER(c_int), POINTER(c_int),
)  # fmt: skip
Decryption = CFUNCTYPE(c_size_t, c_void_p, c_size_t, c_void_p, c_size_t, c_void_p)
# The library keeps registered functions for good.
REGISTERED = []


def register_parser(function):
    REGISTERED.append(Parser(function))
    name = f"parser {len(REGISTERED)}"
    call("register_parse_info_func", name, REGISTERED[-1])
    return name


def decrypted(data, cipher):
    """What the library makes of the data, as a parser of packed info sees it."""
    seen = []
    parser = register_parser(lambda info, size, *_: seen.append(ctypes.string_at(info, size)) or 0)
    Network(pack(DENSE, data, info_cipher=cipher, parser=parser))
    return seen[0]


def extra_info(network):
    text, size = c_void_p(), c_int()
    network.call("get_model_extra_info", byref(text), byref(size))
    return ctypes.string_at(text, size.value)


def summary(network):
    threads = get("get_cpu_threads_number", c_size_t, network.handle)
    return threads, get("get_device_id", c_int, network.handle), network.input("x").shape


@pytest.mark.parametrize(
    ("cipher", "encrypt", "known"),
    [
        ("RC4_default", encrypt_rc4, "74a143b50b36a4cfd2de40963674c4aa835abb6369a97af6"),
        (
            "SIMPLE_FAST_RC4_default",
            encrypt_simple_fast_rc4,
            "c213c2cec7c80da8f9b65d2c8063277a453d6df22acc0054",
        ),
    ],
)
def test_the_rc4_ciphers(cipher, encrypt, known):
    """`known` was made by MegEngine's own tool."""
    assert decrypted(bytes.fromhex(known), cipher) == b"hello, world\0\0\0\0"
    info = encrypt(json.dumps(INFO).encode() + b" ")
    packed = Network(pack(encrypt(DENSE), info, model_cipher=cipher, info_cipher=cipher))
    assert summary(packed) == (3, 2, (5, 3))
    for network in (packed, Network(encrypt(DENSE), bare_model_cryption_name=cipher)):
        np.testing.assert_array_equal(network.run({"x": X})[0], dense(X))
    with pytest.raises(LiteError, match="key"):
        Network(encrypt(DENSE, hash_key=1), bare_model_cryption_name=cipher)
    with pytest.raises(LiteError, match="not a size"):
        Network(encrypt(DENSE)[:-1], bare_model_cryption_name=cipher)


@pytest.mark.parametrize("length", range(8))
def test_onnx_survives_any_amount_of_rc4_padding(length):
    source = onnx.load_from_string(DENSE)
    source.doc_string = "." * length
    secret = encrypt_rc4(source.SerializeToString())
    [y] = run(secret, {"x": X}, bare_model_cryption_name="RC4_default")
    np.testing.assert_array_equal(y, dense(X))


def test_aes():
    # The AES-256 example of FIPS 197, whose key is the default one. CBC then applies the vector.
    block = bytes.fromhex("8ea2b7ca516745bfeafc49904b496089")
    plain = bytes.fromhex("00112233445566778899aabbccddeeff")
    vector = b"initial vector.."
    expected = packing.xor(plain * 2, iter(vector + block))
    assert decrypted(vector + block * 2 + struct.pack(">Q", 20), "AES_default") == expected[:20]
    with pytest.raises(LiteError, match="cut short"):
        decrypted(vector + block + struct.pack(">Q", 17), "AES_default")
    with pytest.raises(LiteError, match="not a size"):
        decrypted(vector, "AES_default")


def test_a_cipher_of_the_hosts_and_a_change_of_key():
    def decrypt(data, size, key, key_size, output):
        if output:
            keys = iter(ctypes.string_at(key, key_size) * size)
            ctypes.memmove(output, packing.xor(ctypes.string_at(data, size), keys), size)
        return size

    REGISTERED.append(Decryption(decrypt))
    secret = packing.xor(DENSE, iter(b"right" * len(DENSE)))
    with pytest.raises(LiteError, match="no cipher named 'xor'"):
        Network(secret, bare_model_cryption_name="xor")
    with pytest.raises(LiteError, match="no cipher named 'xor'"):
        call("update_decryption_or_key", "xor", None, b"right", 5)
    call("register_decryption_and_key", "xor", REGISTERED[-1], b"wrong", 5)
    with pytest.raises(LiteError, match="already registered"):
        call("register_decryption_and_key", "xor", REGISTERED[-1], b"right", 5)
    with pytest.raises(LiteError, match="is the key right"):
        Network(secret, bare_model_cryption_name="xor")
    call("update_decryption_or_key", "xor", None, b"right", 5)
    [y] = run(secret, {"x": X}, bare_model_cryption_name="xor")
    np.testing.assert_array_equal(y, dense(X))


@pytest.mark.parametrize("disabled", [0, 1])
def test_info_overrides_the_callers_settings_unless_that_is_disabled(disabled):
    network = Network(inputs=[abi.Port(b"x", 1, 0, layout_of((4, 3)))], device_id=1)
    network.call("extra_configure", disabled)
    network.load(pack(DENSE, json.dumps(INFO).encode("utf-8-sig")))
    assert summary(network) == ((1, 1, (4, 3)) if disabled else (3, 2, (5, 3)))
    assert network.input_names == ["x"]
    assert json.loads(extra_info(network)) == INFO["extra_info"]


@pytest.mark.parametrize("info", [None, b'{"valid": false}', b'{"valid": true, "name": "net"}'])
def test_what_the_info_does_not_say_stays_as_the_caller_set_it(info):
    network = Network(pack(DENSE, info), threads=2, device_id=1)
    assert (summary(network), extra_info(network)) == ((2, 1, (1, 3)), b"")


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"name": "other"}, "for the model 'other', not 'net'"),
        ({"valid": "yes"}, r"\(/valid\) type must be boolean"),
        ({"device": {"number_threads": "2"}}, "/device/number_threads"),
        ({"device": {"type": "TPU"}}, "'TPU' is not a known type"),
        ({"device": {"type": "NPU"}}, "not supported"),
        ({"IO": {"outputs": [{"name": "z"}]}}, "no output named 'z'"),
        ({"extra_info": json.loads("[" * 200 + "]" * 200)}, "nests"),
    ],
)
def test_bad_info(change, cause):
    with pytest.raises(LiteError, match=cause):
        Network(pack(DENSE, json.dumps(INFO | change).encode()))


def test_a_parser_of_the_hosts_sees_and_changes_the_settings():
    ports, seen = (abi.Port * 1)(abi.Port(b"x", 1, 0, layout_of((6, 3)))), []

    def parse(_info, size, name, config, io, device_id, threads, is_inplace, _tensorrt):
        seen.append((name, config[0].options.graph_opt_level, io[0].input_size, device_id[0]))
        io[0].inputs, io[0].input_size, threads[0], is_inplace[0] = ports, 1, 2, 1
        return 0 if size == 2 else -1

    parser = register_parser(parse)
    assert summary(Network(pack(DENSE, b"ok", parser=parser), device_id=4)) == (2, -1025, (6, 3))
    assert seen == [(b"net", 2, 0, 4)]
    with pytest.raises(LiteError, match="refused"):
        Network(pack(DENSE, b"bad", parser=parser))
    with pytest.raises(LiteError, match="no info parser named 'absent'"):
        Network(pack(DENSE, b"ok", parser="absent"))


def test_a_packed_model_cut_anywhere_is_refused_and_any_alignment_loads():
    packed = pack(DENSE, json.dumps(INFO).encode())
    for size in range(len(packed.rstrip(b"\0"))):
        with pytest.raises(LiteError):
            Network(packed[:size])
    shifted, network = np.frombuffer(b"." + packed, np.uint8)[1:], Network()
    network.call("load_model_from_mem", shifted.ctypes.data, len(packed))
    np.testing.assert_array_equal(network.run({"x": X})[0], dense(X))
