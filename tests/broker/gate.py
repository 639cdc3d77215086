"""A real schema registry behind a gate, which adds what deployments add: TLS, a login, faults."""

import base64
import contextlib
import http.client
import io
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import fastavro
from confluent_kafka.schema_registry import Schema, SchemaRegistryClient

from devkit.apicurio import API

HANG_UP, SILENCE = "hang up", "silence"


class Gate(ThreadingHTTPServer):
    def __init__(self, registry, tls=None):
        super().__init__(("127.0.0.1", 0), _Passage)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self.server_port}{API}"
        self.registry = registry
        self.client = SchemaRegistryClient({"url": registry + API})  # goes around the gate
        self.fault = None  # HANG_UP, SILENCE, or a status and a body
        self.login = None  # user:password
        self.read_only = False
        self.requests = []
        self.closed = threading.Event()
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def server_close(self):
        self.closed.set()
        self.shutdown()
        super().server_close()

    def register(self, subject, schema, kind="AVRO", references=()):
        text = schema if isinstance(schema, str) else json.dumps(schema)
        return self.client.register_schema(subject, Schema(text, kind, list(references)))


class _Passage(BaseHTTPRequestHandler):
    def do_GET(self):
        gate, body = self.server, self.rfile.read(int(self.headers["Content-Length"] or 0))
        gate.requests.append(self.path)
        if (fault := gate.fault) == SILENCE:
            gate.closed.wait()
        if fault not in (HANG_UP, SILENCE):
            status, answer = fault or self._refusal() or self._forward(body)
            self.send_response(status)
            self.end_headers()
            self.wfile.write(answer)

    def do_POST(self):
        self.do_GET()

    def _refusal(self):
        gate = self.server
        login = base64.b64decode((self.headers["Authorization"] or "").removeprefix("Basic "))
        if gate.login and login.decode() != gate.login:
            return 401, json.dumps({"error_code": 401, "message": f"{login} is wrong"}).encode()
        if gate.read_only and self.command == "POST" and "/versions?" in self.path:
            return 403, b'{"error_code": 40301, "message": "User is denied operation Write"}'
        return None

    def _forward(self, body):
        address = self.server.registry.removeprefix("http://")
        with contextlib.closing(http.client.HTTPConnection(address)) as connection:
            connection.request(self.command, self.path, body, dict(self.headers))
            response = connection.getresponse()
            return response.status, response.read()

    def log_message(self, *_):
        pass


def framed(schema_id, body):
    return b"\0" + schema_id.to_bytes(4) + body


def avro(schema, value):
    body = io.BytesIO()
    fastavro.schemaless_writer(body, schema, value)
    return body.getvalue()
