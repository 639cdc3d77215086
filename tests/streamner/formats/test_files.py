import pytest
from xopen import xopen

from streamner.errors import StreamnerError
from streamner.formats.files import MAX_LINE_CHARACTERS, read_lines

CODECS = ["gz", "bz2", "xz", "zst"]


def compressed(path, content):
    with xopen(path, "wb", threads=0) as file:
        file.write(content)
    return path


@pytest.mark.parametrize("suffix", ["txt", *CODECS])
def test_lines_are_the_same_in_any_compression_and_under_any_name(tmp_path, suffix):
    path = compressed(tmp_path / f"a.{suffix}", "\ufeffé\r\nb\u2028c\rd\n".encode())
    assert list(read_lines(path)) == ["é", "b\u2028c", "d"]
    assert list(read_lines(path.rename(tmp_path / "nameless"))) == ["é", "b\u2028c", "d"]


@pytest.mark.parametrize("suffix", CODECS)
def test_a_file_cut_short_is_reported(tmp_path, suffix):
    path = compressed(tmp_path / f"a.{suffix}", b"a line\n" * 100)
    path.write_bytes(path.read_bytes()[:-6])
    with pytest.raises(StreamnerError, match="damaged or cut short"):
        list(read_lines(path))


@pytest.mark.parametrize(
    ("line", "problem"),
    [(b"caf\xe9", "not UTF-8"), (b"a" * MAX_LINE_CHARACTERS, "longer than")],
    ids=["encoding", "length"],
)
def test_an_unreadable_line_is_named(tmp_path, line, problem):
    with pytest.raises(StreamnerError, match=f"a.txt, line 2: {problem}"):
        list(read_lines(compressed(tmp_path / "a.txt", b"fine\n" + line)))
