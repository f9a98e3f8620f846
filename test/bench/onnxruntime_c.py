"""Times unmodified binaries on our libonnxruntime.so and on the real one."""

import argparse
import fnmatch
import tempfile
from dataclasses import dataclass
from pathlib import Path

from bench import timing
from bench.engines import Loaded
from bench.shape_workloads import GENAI, Generation, int4
from hub import language_models
from support import onnxruntime_clients as clients

ENGINES = ["Wrenlite", "ONNX Runtime"]


@dataclass(frozen=True)
class Genai:
    length: int
    is_prompt: bool
    client = "onnxruntime_genai"
    tolerance = 0.2

    def start(self, _genai, _folder, threads):
        model = int4(language_models.smollm())
        return Generation(model, self.length, self.is_prompt).start(GENAI, threads)


@dataclass(frozen=True)
class Sherpa:
    detects: bool
    client = "sherpa_onnx"
    tolerance = 1e-3

    def start(self, sherpa, folder, threads):
        speak = clients.speaker(sherpa, folder, threads)
        if not self.detects:
            return lambda: [speak(clients.SENTENCE)]
        samples = clients.between_silences(speak(clients.SENTENCE))
        detect = clients.voice_detector(sherpa, threads)
        return lambda: [detect(samples)]


WORKLOADS = {
    "genai-token-256": Genai(256, is_prompt=False),
    "genai-token-1500": Genai(1500, is_prompt=False),
    "genai-prompt-256": Genai(256, is_prompt=True),
    "sherpa-piper": Sherpa(detects=False),
    "sherpa-silero": Sherpa(detects=True),
}


def load(engine, job, threads):
    workload, folder = job
    client = clients.import_client(workload.client, folder if engine == "Wrenlite" else None)
    run, last = workload.start(client, folder, threads), []

    def keep():
        last[:] = run()

    return Loaded("", keep, lambda: last)


def row(workload, folder, threads, rounds):
    def is_right(contestant, contestants):
        return contestant.agrees_with(contestants["ONNX Runtime"].outputs, workload.tolerance)

    results, _ = timing.race(load, ENGINES, (workload, folder), threads, rounds, is_right)
    ours, real = (results[engine] for engine in ENGINES)
    if isinstance(ours, str) or isinstance(real, str):
        return f"{ours} | {real} | "
    return f"{ours:.3g} | {real:.3g} | {real / ours:.2f}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=["*"], help=f"patterns for {list(WORKLOADS)}")
    parser.add_argument("--threads", type=int, nargs="+", default=[1, 2])
    parser.add_argument("--rounds", type=int, default=5)
    arguments = parser.parse_args()

    print(f"| Work (ms) | Threads | {' | '.join(ENGINES)} | Speed-up |\n{'|---' * 5}|")
    with tempfile.TemporaryDirectory() as temporary:
        folder = clients.write_piper_voice(clients.copy_packages(Path(temporary)))
        for name, workload in WORKLOADS.items():
            if any(fnmatch.fnmatch(name, pattern) for pattern in arguments.names):
                for threads in arguments.threads:
                    cells = row(workload, folder, threads, arguments.rounds)
                    print(f"| {name} | {threads} | {cells} |", flush=True)


if __name__ == "__main__":
    main()
