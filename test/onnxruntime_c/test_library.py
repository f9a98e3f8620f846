"""What our libonnxruntime.so promises beyond the real one: how it loads, and how it refuses."""

import re
import shutil
from ctypes import c_int64

import numpy as np
import pytest
from support import onnxruntime_c as ort
from support.abi import IS_SANITIZED
from support.commands import output_of
from support.cuda import Simulator, use_gpu
from support.tiny_models import DENSE, UNKNOWN_OPERATOR, dense

CLIENT = """
#include <stdio.h>
struct Base { const void* (*table)(unsigned); const char* (*version)(void); };
const struct Base* OrtGetApiBase(void);
int main(void) { return OrtGetApiBase()->table(17) ? puts(OrtGetApiBase()->version()) < 0 : 1; }
"""


@pytest.fixture
def api():
    return ort.Api(ort.OURS)


@pytest.mark.skipif(IS_SANITIZED, reason="it checks the release build")
@pytest.mark.parametrize(
    ("name", "release"),
    [("so", "1.28.2"), ("so.1", "1.20.1"), ("so.1.14.1", "1.14.1"), ("so.1", "1.36.0")],
)
def test_one_copied_file_serves_a_program_built_for_any_release(name, release, tmp_path):
    library = tmp_path / f"libonnxruntime.{name}"
    (tmp_path / "client.c").write_text(CLIENT)
    (tmp_path / "theirs.c").write_text("void OrtGetApiBase(void) {}")
    (tmp_path / "versions").write_text(f"VERS_{release} {{ global: Ort*; }};")
    theirs = "-shared", "theirs.c", f"-Wl,-soname,{library.name},--version-script=versions"
    output_of("cc", *theirs, "-o", library, cwd=tmp_path)
    output_of("cc", "client.c", library, "-Wl,-rpath,$ORIGIN", "-o", "client", cwd=tmp_path)
    shutil.copy(ort.OURS, library)
    # With what it prints as errors, since the loader only warns about some faults.
    assert output_of("sh", "-c", "./client 2>&1", cwd=tmp_path, LD_LIBRARY_PATH="") == "1.32.0\n"


@pytest.mark.skipif(IS_SANITIZED, reason="it checks the release build")
def test_it_exports_two_functions_and_needs_only_the_runtimes():
    listing = output_of("nm", "--dynamic", "--defined-only", ort.OURS)
    exports = re.findall(r"^\w+ [^A] (\S+)", listing, re.M)
    assert exports == ["OrtGetApiBase", "OrtSessionOptionsAppendExecutionProvider_CPU"]
    needed = set(re.findall(r"NEEDED\s+([\w+]+)", output_of("objdump", "-p", ort.OURS)))
    assert needed <= {"libc", "libm", "libgcc_s", "libstdc++", "ld", "libpthread", "libdl"}


def test_every_other_entry_says_that_it_is_not_implemented(api):
    assert len(ort.KINDS) == 425
    assert not ort.Api(ort.OURS, 99).table
    later = {f"entry {position} of OrtApi": "MISSING" for position in range(425, 640)}
    for position, (name, kind) in enumerate((ort.KINDS | later).items()):
        assert api.table[position]
        if kind == "INERT":
            assert api.raw(position) is None
        elif kind == "MISSING":
            with pytest.raises(ort.StatusError, match=f"^{name} is not implemented") as failure:
                api.check(api.raw(position))
            assert failure.value.code == ort.NOT_IMPLEMENTED


@pytest.mark.parametrize(
    ("entry", "arguments", "message"),
    [
        ("SetOptimizedModelFilePath", ["out.onnx"], "writes no ONNX files"),
        ("EnableProfiling", ["profile"], "not implemented"),
        ("AddSessionConfigEntry", ["ep.context_enable", "1"], "does not write that file"),
        ("AddSessionConfigEntry", ["session.misspelt", "1"], "session.misspelt"),
        ("SessionOptionsAppendExecutionProvider", ["QNN", None, None, 0], "no provider 'QNN'"),
        ("SetSessionGraphOptimizationLevel", [7], "7 is no level"),
    ],
)
def test_an_option_that_cannot_be_honoured_is_refused(api, entry, arguments, message):
    with pytest.raises(ort.StatusError, match=message):
        getattr(api, entry)(api.get("CreateSessionOptions"), *arguments)


def test_a_load_can_be_cancelled_and_an_unknown_operator_is_not_implemented(api):
    options = api.get("CreateSessionOptions")
    api.SessionOptionsSetLoadCancellationFlag(options, 1)
    with pytest.raises(ort.StatusError, match="cancelled"):
        api.session(DENSE, options)
    with pytest.raises(ort.StatusError, match="not supported") as failure:
        api.session(UNKNOWN_OPERATOR)
    assert failure.value.code == ort.NOT_IMPLEMENTED


def test_the_cuda_provider_computes_on_the_gpu(api, monkeypatch):
    use_gpu(monkeypatch, simulated=True)
    options, cuda = api.get("CreateSessionOptions"), api.get("CreateCUDAProviderOptions")
    api.UpdateCUDAProviderOptions(cuda, ort.names_of(["device_id"]), ort.names_of(["99"]), 1)
    with pytest.raises(ort.StatusError, match="no GPU 99"):
        api.SessionOptionsAppendExecutionProvider_CUDA_V2(options, cuda)
    api.SessionOptionsAppendExecutionProvider_CUDA(options, ort.list_of(c_int64, [0] * 16))
    x, simulator = np.arange(6, dtype=np.float32).reshape(2, 3), Simulator()
    copies = simulator["cudaMemcpyAsync"]
    np.testing.assert_array_equal(
        api.run(api.session(DENSE, options), {"x": x}, ["y"])[0], dense(x)
    )
    assert simulator["cudaMemcpyAsync"] > copies


def test_bad_handles_give_errors(api):
    session, x = api.session(DENSE), np.ones((1, 3), np.float32)
    info = api.get("CastTypeInfoToTensorInfo", api.get("SessionGetInputTypeInfo", session, 0))
    api.ReleaseTensorTypeAndShapeInfo(info)
    assert api.tensor_type(info)[0] == 1, "a handle that is only lent cannot be released"
    released = api.value(x)
    for _ in range(2):
        api.ReleaseValue(released)
    with pytest.raises(ort.StatusError, match="argument 1 is released"):
        api.get("IsTensor", released)
    for handle in [0, 1, 0xDEAD0, session, x.ctypes.data]:
        with pytest.raises(ort.StatusError, match=r"^Run: input 0 is (null|released)"):
            api.run(session, {"x": handle}, ["y"])
        api.ReleaseValue(handle)
    with pytest.raises(ort.StatusError, match="argument 2 is null"):
        api.SessionGetInputCount(session, None)
    assert api.run(session, {"x": x}, ["y"])[0].shape[0] == 1


@pytest.mark.parametrize(
    ("shape", "element", "message"),
    [
        ([1 << 40, 1 << 40], 1, "overflow|too large"),
        ([1 << 60], 2, "allocator refused"),
        ([2, -3], 1, "extent of -3"),
        ([1], 14, "element type 14"),
        ([1], 0, "element type 0"),
    ],
)
def test_bad_tensors_give_errors(api, shape, element, message):
    with pytest.raises(ort.StatusError, match=message):
        api.get(
            "CreateTensorAsOrtValue",
            api.allocator,
            ort.list_of(c_int64, shape),
            len(shape),
            element,
        )


def test_bad_indices_give_errors(api):
    numbers, strings = api.value(np.zeros((2, 3))), api.value(np.array(["a", "bc"]))
    sequence = api.value([np.zeros(1)])
    for entry, *arguments in [
        ("TensorAt", numbers, ort.list_of(c_int64, [1, 3]), 2),
        ("TensorAt", numbers, ort.list_of(c_int64, [1]), 1),
        ("GetStringTensorElementLength", strings, 2),
        ("GetStringTensorElementLength", numbers, 0),
        ("GetStringTensorElement", strings, 1, 1),
        ("GetValue", sequence, -1, api.allocator),
        ("GetValue", numbers, 0, api.allocator),
        ("GetTensorMutableData", sequence),
    ]:
        with pytest.raises(ort.StatusError, match=f"^{entry}: ") as failure:
            api.get(entry, *arguments)
        assert failure.value.code == ort.INVALID_ARGUMENT


def test_every_entry_survives_null_and_mixed_up_first_arguments(api):
    """All later arguments are null or zero."""
    makers = [
        lambda: None,
        lambda: api.session(DENSE),
        lambda: api.value(np.array(["a"])),
        lambda: api.get("CreateSessionOptions"),
        lambda: api.get("CreateIoBinding", api.session(DENSE)),
        lambda: api.get("GetTypeInfo", api.value([np.zeros(1)])),
    ]
    # Their first argument is memory or an allocator, which cannot be checked.
    takes_no_handle = re.compile("Create|^Allocator|GetAllocator|GetAvailable")
    failures = 0
    for position, (name, kind) in enumerate(ort.KINDS.items()):
        if kind not in ("OURS", "DIRECT"):
            continue
        for make in makers[:1] if takes_no_handle.search(name) else makers:
            status = api.raw(position, make(), *[None] * 9)
            failures += kind == "OURS" and status is not None
    assert failures > 600
