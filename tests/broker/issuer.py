"""A token server on loopback. Its tokens are unsigned, as Kafka's built-in validator wants them."""

import base64
import json
import ssl
import threading
import time
import uuid
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, unquote_plus

CLIENT_ID = "urn:tagger"
CLIENT_SECRET = "staple+100%:é/&="  # it arrives whole only if it is encoded as OAuth asks
SCOPE = "kafka"


def unsigned_jwt(claims):
    parts = (json.dumps(part).encode() for part in ({"alg": "none"}, claims))
    return "".join(base64.urlsafe_b64encode(part).decode().rstrip("=") + "." for part in parts)


class Issuer(ThreadingHTTPServer):
    def __init__(self, certificate=None):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http{'s' * bool(certificate)}://127.0.0.1:{self.server_port}/token"
        self.secret = CLIENT_SECRET
        self.lifetime = 3600
        self.answer = None  # a status and a body, or raw bytes, to give in place of a token
        self.awake = threading.Event()  # requests hang while it is cleared
        self.awake.set()
        self.requests = 0
        self.tokens = []
        if certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            certificate.configure_cert(context)
            self.socket = context.wrap_socket(self.socket, server_side=True)

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.awake.set()
        self.shutdown()
        self.server_close()

    def handle_error(self, *_):
        """Clients that hang up are expected."""

    def grant(self, authorization, form):
        login = base64.b64decode(authorization.removeprefix("Basic ")).decode().split(":")
        if list(map(unquote_plus, login)) != [CLIENT_ID, self.secret]:
            return 401, {"error": "invalid_client", "error_description": f"Who is {login}?"}
        if form["grant_type"] != "client_credentials":
            return 400, {"error": "unsupported_grant_type"}
        claims = {"sub": "tagger", "jti": uuid.uuid4().hex, "exp": time.time() + self.lifetime}
        self.tokens.append(unsigned_jwt(claims | {"scope": form.get("scope", "none")}))
        return 200, {"access_token": self.tokens[-1], "expires_in": self.lifetime}


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        form = dict(parse_qsl(self.rfile.read(int(self.headers["Content-Length"])).decode()))
        self.server.requests += 1
        self.server.awake.wait()
        answer = self.server.answer or self.server.grant(self.headers["Authorization"], form)
        if isinstance(answer, tuple):
            status, body = answer
            self.send_response(status)
            self.send_header("Location", self.server.url)
            self.end_headers()
            answer = json.dumps(body).encode()
        self.wfile.write(answer)

    def log_message(self, *_):
        pass
