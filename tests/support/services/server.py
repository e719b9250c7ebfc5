"""A local HTTPS server that stands in for a service, and can be told to misbehave."""

import hashlib
import json
import re
import ssl
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple
from urllib.parse import parse_qsl, unquote, urlsplit

import trustme

TOKEN = "s3cret-token"
AUTHORITY = trustme.CA()
CA = AUTHORITY.cert_pem.bytes().decode()


class Request(NamedTuple):
    method: str
    path: str
    query: dict
    headers: dict
    body: bytes

    @property
    def json(self):
        return json.loads(self.body)


class Response(NamedTuple):
    data: object = None
    status: int = 200
    headers: dict | None = None


HANG_UP = Response(status=0)


def route(method, pattern):
    def mark(function):
        function.route = method, re.compile(pattern)
        return function

    return mark


class StandIn:
    """`faults` maps "METHOD /end/of/path" to a Response, or to a function of the true one."""

    prefix = ""
    page_size = 100

    def __init__(self, secure=True):
        self.requests, self.statuses, self.faults, self.errors = [], [], {}, []
        stand_in = self

        class Handler(BaseHTTPRequestHandler):
            protocol_version = "HTTP/1.1"
            disable_nagle_algorithm = True

            def do_GET(self):
                url = urlsplit(self.path)
                body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
                request = Request(
                    self.command, url.path, dict(parse_qsl(url.query)), self.headers, body
                )
                status, headers, content = stand_in.answer(request)
                if not status:
                    self.close_connection = True
                    return
                self.send_response(status)
                for name, value in (headers | {"Content-Length": len(content)}).items():
                    self.send_header(name, value)
                self.end_headers()
                self.wfile.write(content)

            do_POST = do_PUT = do_GET

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self._server.handle_error = lambda *_: None  # clients that give up
        if secure:
            context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
            AUTHORITY.issue_cert("127.0.0.1").configure_cert(context)
            self._server.socket = context.wrap_socket(self._server.socket, server_side=True)
        self.url = f"http{'s' * secure}://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=[0.02], daemon=True).start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()
        assert not self.errors, self.errors

    def answer(self, request):
        self.requests.append(request)
        line = f"{request.method} {request.path}"
        fault = next(
            (f for key, f in self.faults.items() if re.fullmatch(key.replace(" ", " .*"), line)),
            None,
        )
        try:
            response = fault if isinstance(fault, Response) else self.respond(request)
        except Exception as error:
            self.errors.append(f"{line}: {str(error)[:500]}")
            response = Response({"message": "The stand-in failed"}, 500)
        data, status, headers = fault(response) if callable(fault) else response
        content = (
            data if isinstance(data, bytes) else b"" if data is None else json.dumps(data).encode()
        )
        headers = dict(headers or {})
        if request.method == "GET" and status == 200:
            headers["ETag"] = f'"{hashlib.sha256(content).hexdigest()}"'
            if request.headers.get("If-None-Match") == headers["ETag"]:
                status, content = 304, b""
        self.statuses.append(status)
        return status, headers, content

    def respond(self, request):
        if not request.path.startswith(self.prefix):
            return Response({"message": "Not Found"}, 404)
        if not self.is_signed_in(request):
            return Response({"message": "Bad credentials"}, 401)
        for name in dir(type(self)):
            method, pattern = getattr(getattr(type(self), name), "route", (None, None))
            match = method == request.method and pattern.fullmatch(
                request.path.removeprefix(self.prefix)
            )
            if match:
                result = getattr(self, name)(request, *map(unquote, match.groups()))
                return result if isinstance(result, Response) else Response(result)
        return Response({"message": "Not Found"}, 404)

    def is_signed_in(self, request):
        return request.headers.get("Authorization") == f"Bearer {TOKEN}"

    def paged(self, request, items, wrap=list):
        page = int(request.query.get("page", 1))
        headers = {}
        if page * self.page_size < len(items):
            query = "&".join(f"{k}={v}" for k, v in (request.query | {"page": page + 1}).items())
            headers["Link"] = f'<{self.url}{request.path}?{query}>; rel="next"'
        return Response(
            wrap(items[(page - 1) * self.page_size : page * self.page_size]), 200, headers
        )

    def connect(self, iwf, name=None, **options):
        options = {"kind": self.kind, "url": self.url, "token": TOKEN, "ca": CA} | options
        return iwf.client.connection.set(name or self.kind, **options)


class Receiver(StandIn):
    """Takes anything, as a webhook or a storage host does."""

    def respond(self, request):
        return Response(b"2027-01-01T00:00:00.0Z \x1b[31mAssertionError: total is wrong\x1b[0m\n")
