"""Each mistake that a caller can make gives -1 and a message that names it."""

import re
import subprocess
import sys
import threading
from ctypes import byref, c_int, c_void_p

import numpy as np
import pytest
from support import abi
from support.abi import LiteError, call, get
from support.lite import Network, Tensor, layout_of
from support.tiny_models import DENSE, dense

X = np.array([[1, 2, 3], [4, 5, -6]], np.float32)
HEADERS = "".join(path.read_text() for path in (abi.ROOT / "lite-c/include/lite-c").glob("*.h"))


def functions_of(handle_type):
    """The name and parameter count of each function that takes such a handle first."""
    found = re.findall(rf"int LITE_(\w+)\(({handle_type} [^)]*)\)", HEADERS)
    return [(name, parameters.count(",") + 1) for name, parameters in found]


def test_a_missing_file_and_a_folder(tmp_path):
    with pytest.raises(LiteError, match=r"absent\.onnx.*No such file"):
        Network(tmp_path / "absent.onnx")
    with pytest.raises(LiteError, match="not a regular file"):
        Network(tmp_path)


@pytest.mark.parametrize(
    ("contents", "cause"),
    [
        (b"", "empty"),
        (DENSE[: len(DENSE) // 2], "truncated"),
        (b"packed_model\x10\0\0\0", "cut short"),
        (b"Just some words.\n", "not an ONNX"),
    ],
    ids=["empty", "truncated", "truncated pack", "foreign"],
)
def test_bad_files(tmp_path, contents, cause):
    (tmp_path / "bad.bin").write_bytes(contents)
    with pytest.raises(LiteError, match=rf"bad\.bin.*{cause}"):
        Network(tmp_path / "bad.bin")
    with pytest.raises(LiteError, match=cause):
        Network(contents)


def test_a_failed_load_leaves_the_network_as_it_was():
    network = Network()
    for _ in range(2):
        with pytest.raises(LiteError):
            network.load(b"nonsense")
        network.load(DENSE)
    with pytest.raises(LiteError):
        network.load(b"nonsense")
    np.testing.assert_array_equal(network.run({"x": X})[0], dense(X))


def test_a_wrong_name_is_answered_with_the_right_ones():
    with pytest.raises(LiteError, match=r"no input named 'z' \(inputs: 'x'; outputs: 'y'\)"):
        Network(DENSE).input("z")
    with pytest.raises(LiteError, match="no output named 'x'"):
        Network(DENSE).output("x")


@pytest.mark.parametrize(
    "settings",
    [
        {"inputs": [abi.Port(b"z")]},
        {"outputs": [abi.Port(b"z")]},
        {"discrete_input_name": "z"},
    ],
)
def test_a_misspelled_name_in_the_configuration_fails_the_load(settings):
    with pytest.raises(LiteError, match="named 'z'"):
        Network(DENSE, **settings)


@pytest.mark.parametrize("inplace", [False, True])
@pytest.mark.parametrize(
    ("x", "cause"),
    [
        (X.astype(np.int32), "input 'x' must be float32, not int32"),
        (np.zeros((2, 4), np.float32), r"input 'x' has shape \{2,4\}, but the model declares"),
    ],
)
def test_a_wrong_type_or_shape_is_refused_by_forward(x, cause, inplace):
    network = Network()
    if inplace:
        network.call("set_cpu_inplace_mode")
    network.load(DENSE)
    network.input("x").write(x)
    with pytest.raises(LiteError, match=cause):
        network.call("forward")
    np.testing.assert_array_equal(network.run({"x": X})[0], dense(X))


def test_a_configured_layout_of_the_wrong_type():
    with pytest.raises(LiteError, match=r"input 'x'.*uint8.*float32"):
        Network(DENSE, inputs=[abi.Port(b"x", 1, 0, layout_of((1, 3), np.uint8))])


@pytest.mark.parametrize("kind", ["network", "tensor"])
def test_every_function_checks_its_handle(kind):
    network, spare, tensor = Network(), Network(), Tensor.make()
    stale, foreign = (network, tensor) if kind == "network" else (tensor, network)
    call(f"destroy_{kind}", stale.handle)
    scratch = (c_void_p * 16)()
    functions = functions_of(f"Lite{kind.title()}")
    assert len(functions) > 15
    for name, count in functions:
        arguments = [scratch] * (count - 1)
        if name in ("set_tensor_layout", "reset_tensor"):
            arguments[0] = layout_of((1,))
        if name in ("shared_weight_with_network", "share_runtime_memroy"):
            arguments[0] = spare.handle
        if name == "tensor_slice":
            arguments[3] = 1
        with pytest.raises(LiteError, match=f"the {kind} handle is null"):
            call(name, None, *arguments)
        if name.startswith("destroy"):
            continue
        for handle in (stale.handle, foreign.handle):
            with pytest.raises(LiteError, match=f"not a {kind}'s"):
                call(name, handle, *arguments)


def test_other_null_pointers():
    network = Network(DENSE)
    for name, *arguments in [
        ("make_default_network", None),
        ("get_version", byref(c_int()), None, None),
        ("get_log_level", None),
        ("load_model_from_path", network.handle, None),
        ("load_model_from_mem", network.handle, None, 4),
        ("get_io_tensor", network.handle, None, 0, byref(c_void_p())),
        ("get_io_tensor", network.handle, "x", 0, None),
        ("set_start_callback", network.handle, None),
        ("reset_tensor", network.input("x").handle, layout_of((1, 3)), None),
    ]:
        with pytest.raises(LiteError, match="is null"):
            call(name, *arguments)


def test_a_networks_tensors_die_with_it_but_their_slices_do_not():
    network = Network(DENSE)
    x = network.input("x")
    x.write(X)
    view = Tensor(get("tensor_slice", c_void_p, x.handle, None, None, None, 0))
    network.destroy()
    with pytest.raises(LiteError, match="destroyed"):
        x.read()
    np.testing.assert_array_equal(view.read(), X)


def test_calls_out_of_order():
    for name, *arguments in [("forward",), ("wait",), ("get_input_name", 0, byref(c_void_p()))]:
        with pytest.raises(LiteError, match="no model loaded"):
            Network().call(name, *arguments)
    for name in ("cpu_threads_number", "cpu_inplace_mode", "device_id", "stream_id"):
        with pytest.raises(LiteError, match="before the model is loaded"):
            Network(DENSE).call(f"set_{name}", 2)


def test_vendor_features_say_that_they_are_not_supported():
    network = Network()
    for name, *arguments in [
        ("use_tensorrt", network.handle),
        ("set_tensor_rt_cache", "cache"),
        ("dump_tensor_rt_cache",),
        ("set_loader_lib_path", "loader.so"),
        ("register_memory_pair", 8, 8, 8, 4, 0),
        ("clear_memory_pair", 8, 8, 4, 0),
        ("lookup_physic_ptr", 8, byref(c_void_p()), 4, 0),
    ]:
        with pytest.raises(LiteError, match="not supported"):
            call(name, *arguments)
    with pytest.raises(LiteError, match="Atlas devices are not supported"):
        Network(DENSE, device_type=3)


def test_the_last_error_is_per_thread_with_the_latest_as_a_fallback():
    library = abi.library()
    seen = []

    def in_another_thread():
        seen.append(library.LITE_get_last_error())
        library.LITE_destroy_tensor(None)
        seen.append(library.LITE_get_last_error())

    library.LITE_forward(None)
    thread = threading.Thread(target=in_another_thread)
    thread.start()
    thread.join()
    assert seen == [b"the network handle is null", b"the tensor handle is null"]
    assert (library.LITE_get_last_error(), library.LITE_get_last_error_code()) == (seen[0], 1)
    library.LITE_clear_last_error()
    assert (library.LITE_get_last_error(), library.LITE_get_last_error_code()) == (b"", 0)


def test_messages_are_utf8_whatever_they_quote():
    network = Network(DENSE)
    with pytest.raises(LiteError, match=r"named 'é\?\?\?\?z'"):
        network.input("é".encode() + b"\xff\xed\xa0\x80z")
    with pytest.raises(LiteError, match="named '€€"):
        network.input("€" * 5000)


@pytest.mark.parametrize(("level", "printed"), [(3, ""), (2, "the network handle is null")])
def test_errors_are_printed_only_if_the_log_level_says_so(level, printed):
    program = f"""
import ctypes
library = ctypes.CDLL({str(abi.LIBRARY)!r})
if {level} != 3:
    library.LITE_set_log_level({level})
library.LITE_forward(None)"""
    result = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert (result.returncode, result.stdout) == (0, "")
    assert re.sub(r"^\[.*\] |\n$", "", result.stderr) == printed
