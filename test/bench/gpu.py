"""Times ResNet-50 and MiniLM on a GPU, in turns with PyTorch's CUDA graphs at the same precision.

Both start with their inputs on the GPU, leave their outputs there, and wait for the end. Weights
are seeded, so that no network is needed.
"""

import functools
import io
import time
import warnings
from ctypes import c_size_t, c_void_p

import numpy as np
import torch
import torchvision
import transformers
from support import abi
from support.cuda import CUDA
from support.lite import Network, Tensor

PRECISIONS = {"float32": 0, "tf32": 2}
ROUNDS, RUNS, PERCENTILE = 5, 20, 10


class MiniLM(torch.nn.Module):
    """The architecture of all-MiniLM-L6-v2."""

    def __init__(self):
        super().__init__()
        config = transformers.BertConfig(
            hidden_size=384, num_hidden_layers=6, num_attention_heads=12, intermediate_size=1536
        )
        self.bert = transformers.BertModel(config, add_pooling_layer=False)

    def forward(self, tokens):
        return self.bert(input_ids=tokens).last_hidden_state


MODELS = {
    "ResNet-50": (torchvision.models.resnet50, lambda batch: torch.randn(batch, 3, 224, 224)),
    "MiniLM": (MiniLM, lambda batch: torch.randint(1000, 20000, (batch, 128))),
}


def export(module, x):
    file = io.BytesIO()
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(
            module,
            (x,),
            file,
            input_names=["x"],
            output_names=["y"],
            opset_version=17,
            dynamo=False,
        )
    return file.getvalue()


def wrenlite(model, x, precision):
    """A function that runs once, and the result."""
    ports = {"inputs": [abi.Port(b"x", is_host=0)], "outputs": [abi.Port(b"y", is_host=0)]}
    network = Network(device_type=CUDA, **ports)
    network.call("set_cpu_inplace_mode")
    abi.library().wrenlite_set_precision(c_void_p(network.handle), c_size_t(PRECISIONS[precision]))
    network.load(model)
    source = Tensor.of(x.numpy())
    abi.call("tensor_copy", network.input("x").handle, source.handle)
    return functools.partial(network.call, "forward"), network.run({})[0]


@torch.no_grad()
def pytorch(module, x, precision):
    torch.backends.cuda.matmul.allow_tf32 = torch.backends.cudnn.allow_tf32 = precision == "tf32"
    torch.backends.cudnn.benchmark = True
    module, x = module.cuda(), x.cuda()
    with torch.cuda.stream(torch.cuda.Stream()):
        torch.cuda.synchronize()
        for _ in range(3):
            module(x)
        torch.cuda.synchronize()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        y = module(x)

    def run(_keeps_alive=x):
        graph.replay()
        torch.cuda.synchronize()

    run()
    return run, y.cpu().numpy()


def milliseconds(*runners):
    times = [[] for _ in runners]
    for _ in range(ROUNDS):
        for run, taken in zip(runners, times, strict=True):
            for _ in range(RUNS):
                start = time.perf_counter()
                run()
                taken.append(time.perf_counter() - start)
    return 1000 * np.percentile(times, PERCENTILE, axis=1)


def main():
    print(f"{torch.cuda.get_device_name()}, PyTorch {torch.__version__}\n")
    print("| Model | Batch | Precision | Wrenlite, ms | PyTorch, ms | Speed-up |")
    print("|---|---|---|---|---|---|")
    for name, (make_module, make_input) in MODELS.items():
        torch.manual_seed(0)
        module = make_module().eval()
        for batch in (1, 32):
            x = make_input(batch)
            model = export(module.cpu(), x)
            for precision in PRECISIONS:
                run_ours, actual = wrenlite(model, x, precision)
                run_theirs, expected = pytorch(module, x, precision)
                tolerance = 1e-3 if precision == "float32" else 2e-2
                np.testing.assert_allclose(actual, expected, 0, tolerance * np.abs(expected).max())
                ours, theirs = milliseconds(run_ours, run_theirs)
                print(
                    f"| {name} | {batch} | {precision} | {ours:.3f} | {theirs:.3f} "
                    f"| {theirs / ours:.2f} |",
                    flush=True,
                )


if __name__ == "__main__":
    main()
