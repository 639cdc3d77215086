"""Fetches the public corpora that `upstream.toml` lists, at fixed commits and checksums."""

import hashlib
import http.client
import re
import tomllib
import urllib.request
from pathlib import Path
from typing import NamedTuple

from streamner.errors import StreamnerError
from streamner.formats.files import write_atomically

MANIFEST = Path(__file__).with_name("upstream.toml")
GITHUB = "https://raw.githubusercontent.com"
TIMEOUT_SECONDS = 60
MAX_BYTES = 64 << 20  # ten times the largest file
TRAIN_TWEETS = 1795  # upstream's train file is the 2015 task's train set, then its dev set

# What each path holds, its licence, and whom to credit.
TERMS = {
    "wnut15/, lexicons/": ("repository GPL-3.0", "Ritter et al. 2011; Baldwin et al. 2015"),
    "pos/ritter-ptb.conll, chunk/": ("repository GPL-3.0", "Ritter et al. 2011"),
    "pos/ark-*": ("CC BY 3.0", "Gimpel et al. 2011; Owoputi et al. 2013"),
    "clusters/": ("none stated", "Owoputi et al. 2013"),
    "other-ner/btc/": ("CC BY 4.0", "Derczynski et al. 2016"),
}


class Upstream(NamedTuple):
    file: str  # our name for it, or two names joined by + if we keep it in two parts
    repository: str
    commit: str
    path: str
    sha256: str

    def matches(self, content: bytes) -> bool:
        return hashlib.sha256(content).hexdigest() == self.sha256


def upstream_files() -> list[Upstream]:
    return [
        Upstream(file, repository, source["commit"], **place)
        for repository, source in tomllib.loads(MANIFEST.read_text(encoding="utf-8")).items()
        for file, place in source["files"].items()
    ]


def download(upstream: Upstream, directory: Path, mirror: str) -> bool:
    """Returns whether it had to be fetched: a sound copy is left alone."""
    targets = [directory / name for name in upstream.file.split("+")]
    if all(map(Path.is_file, targets)) and upstream.matches(
        b"".join(map(Path.read_bytes, targets))
    ):
        return False
    url = f"{mirror.rstrip('/')}/{upstream.repository}/{upstream.commit}/{upstream.path}"
    try:
        with urllib.request.urlopen(url, timeout=TIMEOUT_SECONDS) as response:
            content = response.read(MAX_BYTES)
    except (OSError, ValueError, http.client.HTTPException) as error:
        raise StreamnerError(
            f"Could not download {upstream.file} ({getattr(error, 'reason', error)}): check the "
            "network or --mirror, and run the command again to fetch the rest."
        ) from error
    if not upstream.matches(content):
        raise StreamnerError(
            f"{upstream.file} arrived with the wrong checksum and was not kept: run the command "
            "again, or use another --mirror."
        )
    parts = [content] if len(targets) == 1 else _train_and_dev(content)
    for target, part in zip(targets, parts, strict=True):
        target.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(target, part)
    return True


def _train_and_dev(content: bytes) -> list[bytes]:
    cut = [gap.end() for gap in re.finditer(rb"\n\s*\n", content)][TRAIN_TWEETS - 1]
    return [content[:cut], content[cut:]]
