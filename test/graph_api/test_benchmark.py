"""The benchmark of graph operators still runs. It checks its results against ONNX Runtime."""

import pytest
from bench import graph_operators as bench


@pytest.mark.parametrize("case", [bench.top_k(3), bench.argsort(8), bench.cumsum(1)])
def test_each_operator_is_compared_with_both_peers(tmp_path, case):
    assert len(bench.compare((2, 8), *case, tmp_path)) == 3
