import pytest
from support.platforms import PLATFORMS


def pytest_addoption(parser):
    parser.addoption("--platform", action="append", choices=PLATFORMS, help="may be repeated")


def pytest_generate_tests(metafunc):
    if "platform" in metafunc.fixturenames:
        names = metafunc.config.getoption("platform") or PLATFORMS
        marker = metafunc.definition.get_closest_marker("where")
        chosen = [name for name in names if marker is None or marker.args[0](PLATFORMS[name])]
        metafunc.parametrize("platform", [PLATFORMS[name] for name in chosen], ids=chosen)


def pytest_configure(config):
    config.addinivalue_line("markers", "where(predicate): only for the platforms that satisfy it")


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(items):
    """A test that suits none of the platforms is left out, since nothing has been skipped."""
    items[:] = [item for item in items if not item.name.endswith("[NOTSET]")]
