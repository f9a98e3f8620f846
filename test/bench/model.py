"""What an engine is given to run."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np


@dataclass(frozen=True)
class Model:
    name: str
    path: Path
    inputs: dict[str, np.ndarray]
    # For a quantised model or a lower precision: the float32 model that it stands for.
    original: "Model | None" = None
    bfloat16: bool = False
