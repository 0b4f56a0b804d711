"""Serves the game to a browser on this machine, and lets no other site play it."""

import json
import sys
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from socketserver import ThreadingTCPServer
from typing import Any

from .. import checks
from ..errors import AgentError, InputError
from .play import BrowserGame

_MAX_BODY_BYTES = 1024
_REQUESTS = ("move", "take_back", "hint", "review", "rematch")
_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
}


class GameServer(ThreadingTCPServer):
    """The game's server, on 127.0.0.1.

    It is no `HTTPServer`, since that looks up the machine's name, which can stall on macOS.
    """

    allow_reuse_address = sys.platform != "win32"  # there, it would bind a port that is in use
    daemon_threads = True
    game: BrowserGame
    failure: AgentError | None = None

    def __init__(self, port: int) -> None:
        try:
            super().__init__(("127.0.0.1", checks.integer("port", port, 0, 65_535)), _Handler)
        except OSError as error:
            raise InputError(
                f"cannot listen on port {port}: {error.strerror}. If this game is being served "
                f"already, open http://127.0.0.1:{port}/. Or else give another --port, or 0 for any"
            ) from None

    @property
    def address(self) -> str:
        return f"http://127.0.0.1:{self.server_address[1]}/"

    def serve(self, game: BrowserGame) -> None:
        """Answer requests until Ctrl-C, or until an agent fails."""
        self.game = game
        self.serve_forever()
        if self.failure:
            raise self.failure

    def handle_error(self, request: Any, client_address: Any) -> None:
        """Print an error, unless it only means that a tab left before its answer came."""
        if not isinstance(sys.exception(), ConnectionError):
            super().handle_error(request, client_address)


class _Handler(BaseHTTPRequestHandler):
    server: GameServer
    timeout = 30

    def parse_request(self) -> bool:
        if not super().parse_request():
            return False
        # A link on any site may open a page. A visit changes nothing, and the site cannot read it.
        is_visit = self.command == "GET" and self.path.partition("?")[0] in ("/", "/review")
        allowed = self._names_this_machine() and (is_visit or self._is_from_own_page())
        if not allowed:
            self._refuse(HTTPStatus.FORBIDDEN, "requests from another site are refused")
        return allowed

    def do_GET(self) -> None:
        game = self.server.game
        path, _, query = self.path.partition("?")
        if path == "/":
            self._send(HTTPStatus.OK, game.page(), "text/html")
        elif path == "/state":
            self._send(HTTPStatus.OK, json.dumps(game.state()))
        elif path != "/review":
            self._refuse(HTTPStatus.NOT_FOUND, "there is no such page")
        elif page := game.review_pages.get(query.removeprefix("game=") or game.id):
            self._send(HTTPStatus.OK, page, "text/html")
        else:
            self._send(HTTPStatus.SEE_OTHER, "", "text/html", Location="/")

    def do_POST(self) -> None:
        game = self.server.game
        routes = {f"/{name}": getattr(game, name) for name in _REQUESTS}
        if self.path not in routes:
            self._refuse(HTTPStatus.NOT_FOUND, f"the requests are {', '.join(routes)}")
            return
        try:
            self._send(HTTPStatus.OK, json.dumps(routes[self.path](self._body())))
        except AgentError as error:
            self.server.failure = error
            try:
                self._refuse(HTTPStatus.INTERNAL_SERVER_ERROR, f"{error}. See the terminal")
            finally:
                self.server.shutdown()
        except InputError as error:
            self._refuse(HTTPStatus.BAD_REQUEST, str(error))

    def _names_this_machine(self) -> bool:
        """Check `Host`, since a site could point its name at 127.0.0.1 to share our origin."""
        return self.headers.get("Host", "").partition(":")[0] in ("127.0.0.1", "localhost")

    def _is_from_own_page(self) -> bool:
        origin = f"http://{self.headers['Host']}"
        return (
            self.headers.get("Origin", origin) == origin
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

    def _send(
        self, status: HTTPStatus, text: str, kind: str = "application/json", **headers: str
    ) -> None:
        self.send_response(status)
        headers |= _HEADERS | {"Content-Type": f"{kind}; charset=utf-8"}
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, format: str, *args: Any) -> None:
        """Requests are not logged, so that the address stays in sight in the terminal."""
