"""A stand-in for Neo4j that speaks Bolt 5.0 to the official driver. It runs no Cypher."""

import socketserver
import struct
import threading
from contextlib import contextmanager, suppress

from neo4j._codec.packstream.v1 import PackableBuffer, Packer, UnpackableBuffer, Unpacker

HELLO, GOODBYE, RESET, RUN, BEGIN, COMMIT, ROLLBACK, PULL = b"\x01\x02\x0f\x10\x11\x12\x13\x3f"
SUCCESS, RECORD, IGNORED, FAILURE = b"\x70", b"\x71", b"\x7e", b"\x7f"


class _Connection(socketserver.StreamRequestHandler):
    def handle(self):
        self.rfile.read(20)
        self.wfile.write(b"\0\0\0\x05")
        self.failed, self.open, self.mode = False, None, None
        with suppress(struct.error, OSError):
            while (message := self.receive())[0] != GOODBYE:
                self.answer(*message)

    def receive(self):
        data = b""
        while (size := struct.unpack(">H", self.rfile.read(2))[0]) or not data:
            data += self.rfile.read(size)
        unpacker = Unpacker(UnpackableBuffer(data))
        count, tag = unpacker.unpack_structure_header()
        return tag[0], [unpacker.unpack() for _ in range(count)]

    def send(self, tag, *fields):
        Packer(buffer := PackableBuffer()).pack_struct(tag, fields)
        self.wfile.write(struct.pack(">H", len(buffer.data)) + buffer.data + b"\0\0")

    def answer(self, tag, fields):
        server, reply = self.server, {}
        self.failed &= tag != RESET
        if self.failed:
            return self.send(IGNORED)
        if tag == HELLO:
            if fields[0].get("credentials") != server.password:
                return self.fail("Security.Unauthorized", "The client is unauthorized.")
            reply = {"server": "Neo4j/5.26.0", "connection_id": "bolt-1"}
        elif tag == BEGIN:
            self.open, self.mode = [], fields[0].get("mode", "w")
        elif tag == RUN:
            if fields[0] == "NONSENSE":
                return self.fail("Statement.SyntaxError", "Invalid input 'NONSENSE'")
            (server.committed if self.open is None else self.open).append(tuple(fields[:2]))
            reply = {"fields": ["role", "turns"] if self.mode == "r" else []}
        elif tag == PULL and self.mode == "r":
            self.send(RECORD, ["builder", 2])
            self.send(RECORD, ["tester", 1])
        elif tag in (COMMIT, ROLLBACK, RESET):
            (server.committed if tag == COMMIT else server.rolled_back).extend(self.open or ())
            self.open = self.mode = None
        return self.send(SUCCESS, reply)

    def fail(self, code, message):
        self.failed = True
        self.send(FAILURE, {"code": f"Neo.ClientError.{code}", "message": message})


class Neo4j(socketserver.ThreadingTCPServer):
    """It has its port from the start, and refuses connections unless it is `running`."""

    daemon_threads = True

    def __init__(self, password):
        super().__init__(("127.0.0.1", 0), _Connection, bind_and_activate=False)
        self.server_bind()
        self.uri = f"bolt://127.0.0.1:{self.server_address[1]}"
        self.password, self.committed, self.rolled_back = password, [], []

    @contextmanager
    def running(self):
        self.server_activate()
        threading.Thread(target=self.serve_forever, daemon=True).start()
        try:
            yield
        finally:
            self.shutdown()

    @property
    def episodes(self):
        return [e for _, parameters in self.committed for e in parameters.get("episodes", ())]
