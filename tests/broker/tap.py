"""Shows what a client says to our test broker inside TLS, since Kafka reports no extensions."""

import contextlib
import socket
import socketserver
import ssl
import threading


def _message(stream):
    size = stream.read(4)
    return size + stream.read(int.from_bytes(size))


@contextlib.contextmanager
def tapped(port, authority):
    """An address that passes requests on to the port, and all that it has heard."""
    front, back = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER), ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    authority.issue_cert("127.0.0.1").configure_cert(front)
    authority.configure_trust(back)
    heard = bytearray()

    def relay(accepted, *_):
        with (
            contextlib.suppress(OSError),
            front.wrap_socket(accepted, server_side=True) as client,
            back.wrap_socket(socket.socket(), server_hostname="127.0.0.1") as broker,
        ):
            broker.connect(("127.0.0.1", port))
            requests, answers = client.makefile("rb"), broker.makefile("rb")
            while request := _message(requests):
                heard.extend(request)
                broker.sendall(request)
                client.sendall(_message(answers))

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), relay) as server:
        server.daemon_threads = True
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield f"127.0.0.1:{server.server_address[1]}", heard
        finally:
            server.shutdown()
