import pytest
from support.cuda import Simulator, use_gpu


@pytest.fixture
def gpu(monkeypatch):
    use_gpu(monkeypatch)


@pytest.fixture
def simulator(monkeypatch):
    use_gpu(monkeypatch, simulated=True)
    variables = Simulator()
    yield variables
    variables.restore()
