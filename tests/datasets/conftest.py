import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from types import SimpleNamespace

import pooch
import pytest

from reproduce.datasets import CATALOGUE, fetch


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        """Reply with a status, a redirection, some bytes, or some bytes and a false length."""
        self.server.requests.append(self.path)
        reply = self.server.answer(self.path)
        if isinstance(reply, int):
            return self.send_error(reply)
        if isinstance(reply, str):
            self.send_response(301)
            self.send_header("Location", reply)
            return self.end_headers()
        body, length = reply if isinstance(reply, tuple) else (reply, len(reply))
        self.send_response(200)
        self.send_header("Content-Length", str(length))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *arguments):
        pass


@pytest.fixture
def server(monkeypatch):
    """A loopback server that replies with ``answer(path)``.

    The sets that have addresses leave the catalogue meanwhile. ``catalogue`` is what it held.
    The recipes, which have addresses too, are out of reach.
    """
    monkeypatch.setattr(pooch.core, "time", SimpleNamespace(sleep=lambda seconds: None))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(fetch, "RECIPES", {})
    server = HTTPServer(("127.0.0.1", 0), Handler)
    server.url, server.requests = f"http://127.0.0.1:{server.server_port}", []
    server.catalogue = dict(CATALOGUE)
    for name, entry in server.catalogue.items():
        if entry.copies[0].files:
            del CATALOGUE[name]
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    yield server
    server.shutdown()
    server.server_close()
    CATALOGUE.clear()
    CATALOGUE.update(server.catalogue)
