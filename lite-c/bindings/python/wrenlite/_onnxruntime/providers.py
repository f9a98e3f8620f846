"""Execution providers: the CPU, and CUDA if the module is there."""

import warnings
from collections.abc import Mapping, Sequence
from typing import Any

from .. import _abi
from .errors import InvalidArgument

CPU = "CPUExecutionProvider"
CUDA = "CUDAExecutionProvider"

ProviderOptions = Mapping[str, Any]
Provider = str | tuple[str, ProviderOptions]

# The first is honoured, and the others are hints.
_CUDA_OPTIONS = """
    device_id arena_extend_strategy cudnn_conv1d_pad_to_nc1d cudnn_conv_algo_search
    cudnn_conv_use_max_workspace do_copy_in_default_stream enable_cuda_graph
    enable_skip_layer_norm_strict_mode fuse_conv_bias gpu_external_alloc gpu_external_empty_cache
    gpu_external_free gpu_mem_limit has_user_compute_stream prefer_nhwc sdpa_kernel
    tunable_op_enable tunable_op_max_tuning_duration_ms tunable_op_tuning_enable
    use_ep_level_unified_stream use_tf32 user_compute_stream
"""


def get_all_providers() -> list[str]:
    return [CUDA, CPU]


def get_available_providers() -> list[str]:
    return [CUDA, CPU] if _abi.device_count("cuda") > 0 else [CPU]


def get_device() -> str:
    return "GPU" if CUDA in get_available_providers() else "CPU"


def choose(
    providers: Sequence[Provider] | None, options: Sequence[ProviderOptions] | None
) -> dict[str, dict[str, str]]:
    """The first that is available, and then the CPU, each with its options."""
    if providers is None:
        return {CPU: {}}
    # ONNX Runtime answers these two mistakes with the CPU, so working programs have them.
    if isinstance(providers, str):
        providers = [providers]
    if options and len(options) != len(providers):
        warnings.warn(
            f"using {CPU}, as providers and provider_options differ in length", stacklevel=3
        )
        return {CPU: {}}
    chosen: dict[str, dict[str, str]] = {}
    missing = []
    for provider, given in zip(providers, options or [{}] * len(providers), strict=True):
        name, own_options = (provider, given) if isinstance(provider, str) else provider
        if name == CPU:
            break
        if name in get_available_providers():
            chosen[name] = _checked_for_cuda(own_options)
            break
        missing.append(name)
    chosen[CPU] = {}
    if missing:
        message = f"using {next(iter(chosen))}, as {missing} are not available"
        warnings.warn(message, stacklevel=3)
    return chosen


def device_of(chosen: Mapping[str, Mapping[str, str]]) -> str:
    return f"cuda:{chosen[CUDA].get('device_id', 0)}" if CUDA in chosen else "cpu"


def _checked_for_cuda(options: ProviderOptions) -> dict[str, str]:
    if unknown := options.keys() - _CUDA_OPTIONS.split():
        raise InvalidArgument(f"{CUDA} has no option {unknown.pop()!r}")
    return {key: str(value) for key, value in options.items()}
