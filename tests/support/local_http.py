"""A small HTTP server on loopback, and on it a push service that can read what it is sent."""

import base64
import json
import os
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec, utils
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from cryptography.hazmat.primitives.kdf.hkdf import HKDF


@contextmanager
def serving(answer):
    """`answer(path, headers, body)` gives the status, the body and optionally headers."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            sent = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            status, body, *headers = answer(self.path, self.headers, sent)
            self.send_response(status)
            for name, value in ({"Content-Length": len(body)} | dict(*headers)).items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body)

        do_POST = do_GET

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


def _encode(data):
    return base64.urlsafe_b64encode(data).decode().rstrip("=")


def _decode(text):
    return base64.urlsafe_b64decode(f"{text}==")


def _point(data):
    return ec.EllipticCurvePublicKey.from_encoded_point(ec.SECP256R1(), data)


def _derive(secret, salt, info, length):
    return HKDF(hashes.SHA256(), length, salt, info).derive(secret)


class PushService:
    """Decrypts by RFC 8291 and checks the signature by RFC 8292, without the sender's library."""

    def __init__(self):
        self._key, self._auth = ec.generate_private_key(ec.SECP256R1()), os.urandom(16)
        self._public = self._key.public_key().public_bytes(
            serialization.Encoding.X962, serialization.PublicFormat.UncompressedPoint
        )
        self.keys = {"p256dh": _encode(self._public), "auth": _encode(self._auth)}
        self.url = ""
        self.statuses = []
        """What to answer the next pushes with, in place of taking them."""
        self.received = []
        self.signers = set()

    @property
    def endpoint(self):
        return f"{self.url}/push/1"

    def answer(self, _path, headers, body):
        if self.statuses:
            return self.statuses.pop(0), b""
        assert headers["Content-Encoding"] == "aes128gcm" and int(headers["TTL"]) > 0
        assert len(body) <= 4096
        self.signers.add(self._signer(headers["Authorization"]))
        self.received.append(json.loads(self._decrypt(body)))
        return 201, b""

    def _signer(self, authorization):
        parts = authorization.removeprefix("vapid ").split(",")
        given = dict(part.strip().split("=", 1) for part in parts)
        signed, _, signature = given["t"].rpartition(".")
        r, s = (int.from_bytes(_decode(signature)[at : at + 32]) for at in (0, 32))
        proof = utils.encode_dss_signature(r, s)
        _point(_decode(given["k"])).verify(proof, signed.encode(), ec.ECDSA(hashes.SHA256()))
        assert json.loads(_decode(signed.partition(".")[2]))["aud"] == self.url
        return given["k"]

    def _decrypt(self, body):
        salt, sender, sealed = body[:16], body[21:86], body[86:]
        shared = self._key.exchange(ec.ECDH(), _point(sender))
        secret = _derive(shared, self._auth, b"WebPush: info\0" + self._public + sender, 32)
        key = _derive(secret, salt, b"Content-Encoding: aes128gcm\0", 16)
        nonce = _derive(secret, salt, b"Content-Encoding: nonce\0", 12)
        return AESGCM(key).decrypt(nonce, sealed, None).rstrip(b"\0").removesuffix(b"\2")


@contextmanager
def push_service():
    service = PushService()
    with serving(service.answer) as service.url:
        yield service
