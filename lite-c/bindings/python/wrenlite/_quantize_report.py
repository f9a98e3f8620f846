"""How a quantised model compares with the original, on the samples."""

from dataclasses import dataclass
from typing import Any, Literal


@dataclass(frozen=True)
class PartReport:
    """Elements of an output that share a scale, such as a detector's boxes or its scores."""

    indices: str
    """Such as "4 to 83 on axis 1". Empty if the part is the whole output."""
    error: float
    """The root mean square of the difference, relative to that of the float result."""
    error_of_spread: float
    """The same, relative to the float result's standard deviation. max_error limits it."""


@dataclass(frozen=True)
class OutputReport:
    name: str
    is_output: bool
    """False for a value that is judged in place of what ArgMax, TopK or NMS select from it."""
    parts: tuple[PartReport, ...]
    rows: int
    """How many rows of class scores it had. 0 if it does not look like such."""
    same_top_class: int


@dataclass(frozen=True)
class LayerReport:
    name: str
    form: Literal["int8", "int8_weights", "float32"]
    """With "int8_weights", it computes in float on weights that are stored as int8."""
    error: float
    """What it loses in int8 when all before it is exact, relative to its result."""


@dataclass(frozen=True)
class QuantizationReport:
    layers: tuple[LayerReport, ...]
    outputs: tuple[OutputReport, ...]
    speed_up: float
    """On this processor and the first sample."""
    is_faster: bool
    """Whether that is more than timings vary by."""


def report_from(fields: dict[str, Any]) -> QuantizationReport:
    def output_from(output: dict[str, Any]) -> OutputReport:
        parts = tuple(PartReport(**part) for part in output.pop("parts"))
        return OutputReport(parts=parts, **output)

    return QuantizationReport(
        layers=tuple(LayerReport(**layer) for layer in fields["layers"]),
        outputs=tuple(map(output_from, fields["outputs"])),
        speed_up=fields["speed_up"],
        is_faster=fields["is_faster"],
    )
