"""Serves one game to a browser on this machine, and to no other site."""

import json
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

from ..errors import AgentError, InputError
from ..game import checks
from .play import BrowserGame

_MAX_BODY_BYTES = 1024
_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
}


class GameServer(ThreadingHTTPServer):
    game: BrowserGame
    failure: AgentError | None = None

    def __init__(self, port: int) -> None:
        try:
            super().__init__(("127.0.0.1", checks.integer("port", port, 0, 65_535)), _Handler)
        except OSError as error:
            raise InputError(
                f"cannot listen on port {port}: {error.strerror}. Choose another with --port; "
                "0 takes a free one"
            ) from None

    @property
    def address(self) -> str:
        return f"http://127.0.0.1:{self.server_port}/"

    def serve(self, game: BrowserGame) -> None:
        """Until Ctrl-C, or until an agent fails."""
        self.game = game
        self.serve_forever()
        if self.failure:
            raise self.failure


class _Handler(BaseHTTPRequestHandler):
    server: GameServer
    timeout = 30

    def parse_request(self) -> bool:
        if not super().parse_request():
            return False
        if not (allowed := self._is_from_own_page()):
            self._refuse(HTTPStatus.FORBIDDEN, "requests from another site are refused")
        return allowed

    def do_GET(self) -> None:
        game, path = self.server.game, self.path.partition("?")[0]
        if path == "/":
            self._send(HTTPStatus.OK, game.page(), "text/html")
        elif path == "/state":
            self._send(HTTPStatus.OK, json.dumps(game.state()))
        elif path == "/review" and game.review_page:
            self._send(HTTPStatus.OK, game.review_page, "text/html")
        else:
            self._refuse(HTTPStatus.NOT_FOUND, "there is no such page")

    def do_POST(self) -> None:
        game = self.server.game
        routes = {"/move": game.move, "/hint": game.hint, "/review": game.review}
        if self.path not in routes:
            self._refuse(HTTPStatus.NOT_FOUND, f"the requests are {', '.join(routes)}")
            return
        try:
            self._send(HTTPStatus.OK, json.dumps(routes[self.path](self._body())))
        except AgentError as error:
            self.server.failure = error
            self._refuse(HTTPStatus.INTERNAL_SERVER_ERROR, f"{error}. The game so far is saved")
            self.server.shutdown()
        except InputError as error:
            self._refuse(HTTPStatus.BAD_REQUEST, str(error))

    def _is_from_own_page(self) -> bool:
        """`Host` is checked too, since another site can point its own name at 127.0.0.1."""
        host = self.headers.get("Host", "")
        origin = f"http://{host}"
        return (
            host.partition(":")[0] in ("127.0.0.1", "localhost")
            and self.headers.get("Origin", origin) == origin
            and self.headers.get("Referer", f"{origin}/").startswith(f"{origin}/")
            and self.headers.get("Sec-Fetch-Site", "none") in ("none", "same-origin")
        )

    def _body(self) -> dict[str, Any]:
        try:
            size = int(self.headers.get("Content-Length", ""))
            body = json.loads(self.rfile.read(size)) if 0 <= size <= _MAX_BODY_BYTES else None
        except (ValueError, RecursionError):
            body = None
        if not isinstance(body, dict) or self.headers.get_content_type() != "application/json":
            raise InputError(
                f"expected an object in application/json, of at most {_MAX_BODY_BYTES} bytes"
            )
        return body

    def _refuse(self, status: HTTPStatus, reason: str) -> None:
        self._send(status, json.dumps({"error": reason}))

    def _send(self, status: HTTPStatus, text: str, kind: str = "application/json") -> None:
        self.send_response(status)
        for name, value in (_HEADERS | {"Content-Type": f"{kind}; charset=utf-8"}).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, format: str, *args: Any) -> None:
        """The terminal is kept for the address and the saved game."""
