import pytest
from support.abi import BUILD
from support.commands import output_of


@pytest.fixture(scope="session")
def project(tmp_path_factory):
    """A folder whose node_modules has what `npm pack` makes of the build."""
    folder = tmp_path_factory.mktemp("project")
    (folder / "package.json").write_text('{"type": "module"}')
    npm = ["npm", "--offline", "--no-audit", "--no-fund", "--no-update-notifier", "--silent"]
    archive = output_of(*npm, "pack", BUILD / "wasm/npm", cwd=folder).strip()
    output_of(*npm, "install", f"./{archive}", cwd=folder)
    return folder
