"""Against a mirror on loopback: these tests never reach the real upstream."""

import hashlib
import os
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest

from offline.download import Upstream, download, upstream_files
from streamner.errors import StreamnerError

SAMPLE = Upstream("pos/a", "owner/name", "abc", "b/a", hashlib.sha256(b"content").hexdigest())


@pytest.fixture
def mirror(tmp_path):
    """Its address, and a function that puts a file on it."""
    root = tmp_path / "mirror"

    def serve(file, content):
        path = root / file.repository / file.commit / file.path
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)

    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=root)) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield f"http://127.0.0.1:{server.server_port}", serve
        server.shutdown()


def test_the_download_has_the_layout_that_the_other_commands_read(cli, data, mirror, tmp_path):
    address, serve = mirror
    names = []
    for file in upstream_files():
        names += file.file.split("+")
        serve(file, b"".join((data / name).read_bytes() for name in file.file.split("+")))
    run = cli("data", "--mirror", address, env=os.environ | {"STREAMNER_DATA": tmp_path / "data"})
    assert "Downloaded 67 of 67" in run.stdout
    assert "CC BY 4.0" in run.stdout
    for name in names:
        assert (tmp_path / "data" / name).read_bytes() == (data / name).read_bytes()


def test_only_a_missing_or_damaged_file_is_fetched(mirror, tmp_path):
    address, serve = mirror
    serve(SAMPLE, b"content")
    assert [download(SAMPLE, tmp_path, address) for _ in range(2)] == [True, False]
    (tmp_path / "pos/a").write_text("damaged")
    assert download(SAMPLE, tmp_path, address)
    assert (tmp_path / "pos/a").read_text() == "content"


def test_a_missing_or_altered_file_is_reported_and_nothing_is_kept(mirror, tmp_path):
    address, serve = mirror
    with pytest.raises(StreamnerError, match=r"Could not download pos/a \(File not found\)"):
        download(SAMPLE, tmp_path, address)
    serve(SAMPLE, b"altered")
    with pytest.raises(StreamnerError, match="wrong checksum"):
        download(SAMPLE, tmp_path, address)
    assert not (tmp_path / "pos").exists()
