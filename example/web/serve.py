"""Serves the page to this machine, with the headers that allow threads."""

import argparse
from http import HTTPStatus
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any, BinaryIO

ROOT = Path(__file__).resolve().parents[2]
FOLDERS = [ROOT / "example/web", ROOT / "example/classifier", ROOT / "build/wasm/npm"]


class Handler(SimpleHTTPRequestHandler):
    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments, directory=str(ROOT))

    def send_head(self) -> BinaryIO | None:
        if any(map(Path(self.translate_path(self.path)).is_relative_to, FOLDERS)):
            return super().send_head()
        self.send_error(HTTPStatus.NOT_FOUND)
        return None


class IsolatingHandler(Handler):
    def end_headers(self) -> None:
        self.send_header("Cross-Origin-Opener-Policy", "same-origin")
        self.send_header("Cross-Origin-Embedder-Policy", "require-corp")
        super().end_headers()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--port", type=int, default=8000, help="0 takes any that is free")
    parser.add_argument("--no-isolation", action="store_true", help="leave those headers out")
    options = parser.parse_args()
    handler = Handler if options.no_isolation else IsolatingHandler
    with ThreadingHTTPServer(("127.0.0.1", options.port), handler) as server:
        print(f"http://127.0.0.1:{server.server_port}/example/web/", flush=True)
        server.serve_forever()


if __name__ == "__main__":
    main()
