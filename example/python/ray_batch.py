"""Classifies a folder of pictures on a Ray cluster, with Ray Data, and writes CSV files.

    pip install "ray[data]" pillow
    python ray_batch.py ../classifier/fashion.onnx pictures/ results/ --workers 2

It joins the cluster that RAY_ADDRESS names, or else starts one on this machine. Each node needs
the wrenlite package and the two folders, which may be URLs, but not the model's file: the network
travels as a pickle. The model takes grey pictures with values from 0 to 1.
"""

import argparse
from typing import Any

import numpy as np
import ray
from numpy.typing import NDArray

import wrenlite

Batch = dict[str, NDArray[Any]]


class Classifier:
    """Ray makes one of these in each worker, and calls it with batch after batch."""

    def __init__(self, network: wrenlite.Network) -> None:
        self.network = network

    def __call__(self, batch: Batch) -> Batch:
        pixels = batch["image"][:, None].astype(np.float32) / 255
        source, result = self.network.inputs[0], self.network.outputs[0]
        # Many models are exported with their batch size fixed at 1.
        parts = [pixels] if source.admits(pixels.shape) else np.split(pixels, len(pixels))
        scores = np.concatenate([self.network.run({source.name: x})[result.name] for x in parts])
        return {"path": batch["path"], "class": scores.argmax(1), "score": scores.max(1)}


def main() -> None:
    parser = argparse.ArgumentParser(description="Classifies pictures on a Ray cluster.")
    parser.add_argument("model")
    parser.add_argument("pictures")
    parser.add_argument("results")
    parser.add_argument("--workers", type=int, default=2)
    parser.add_argument("--threads", type=int, default=1, help="of each worker")
    arguments = parser.parse_args()

    network = wrenlite.load(arguments.model, threads=arguments.threads)
    match network.inputs[0].shape:
        case (_, 1, int(height), int(width)):
            size = (height, width)
        case shape:
            parser.error(f"the model must take (batch, 1, height, width), not {shape}")

    pictures = ray.data.read_images(arguments.pictures, size=size, mode="L", include_paths=True)
    results = pictures.map_batches(
        Classifier,
        fn_constructor_args=(network,),
        batch_size=64,
        compute=ray.data.ActorPoolStrategy(size=arguments.workers),
        num_cpus=arguments.threads,
    )
    results.write_csv(arguments.results)


if __name__ == "__main__":
    main()
