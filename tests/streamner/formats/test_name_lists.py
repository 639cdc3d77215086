import pytest
from hypothesis import given
from hypothesis import strategies as st

import streamner
from streamner.errors import UsageError
from streamner.formats.name_lists import read_names, read_phrases

CLEAN = {"Café Noir": "facility", "Acme, Inc.": "company"}
HEADER = b"name,type,id,match,watch\n"


def types_in(path):
    names = read_names(path)
    return {names.names[row]: names.types[kind] for row, kind in enumerate(names.kinds)}


@pytest.mark.parametrize(
    "content",
    [
        "Café Noir\tfacility\nAcme, Inc.\tcompany",
        '\ufeffname,type\r\nCafé Noir,facility\r\n,\r\n"Acme, Inc.",company\r\n',
        "Café Noir ; facility;\r\rAcme, Inc.;company;\r",
        "Our names\n\nType\tName\tNote\nfacility\tCafé Noir\t\ncompany\tAcme, Inc.\told\n",
    ],
)
def test_untidy_files_read_like_a_clean_one(tmp_path, content):
    (tmp_path / "names").write_bytes(content.encode())
    assert types_in(tmp_path / "names") == CLEAN


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"Oslo,city\nLima\n", "line 2: expected a name and a type"),
        (b"Oslo,city\nAcme, Inc.,company\n", "line 2: .*double quotes"),
        (b"Oslo,city\noslo,band\n", "line 2: .*line 1"),
        ("Café,place".encode("cp1252"), "not UTF-8"),
        (b'Oslo,city\n"Heroes,song\nLima,city', "line 2: a stray quote"),
        (b'"Heroes\tsong\n7 inch"\tband', "line 1: expected a name"),
        (b'"Weird Al" Yankovic\tperson', "line 1: a stray quote"),
        (b"Source,CRM\nName,Type\nOslo,city", "line 2: this looks like a header"),
        (b"x" * 101 + b",long", "at most 100"),
        (b"Oslo,city,Q585", "line 1: .*a header .* above any further columns"),
        (HEADER + b"Oslo,city," + b"x" * 101, "line 2: an id may have at most 100"),
        (HEADER + b"Oslo,city,a\nLima,city,b\nOSLO,city,c", "line 4: .*'c' here but 'a' .*line 2"),
        (HEADER + b"US,place,,exact\nUs,film,,exact\nus,place", "line 3: .*keep one"),
        (HEADER + b"Oslo,city\nLima,city,b,fuzzy", "line 3: match can't be 'fuzzy'; choose"),
        (HEADER + b"Oslo,city,a,,maybe", "line 2: watch can't be 'maybe'"),
        (HEADER + b"Oslo,city,,,true", "line 2: only an id can be watched"),
        pytest.param(
            HEADER + b"".join(b"n%d,city,%d,,true\n" % (n, n) for n in range(1001)),
            "line 1002: at most 1,000 ids",
            id="watching too many",
        ),
        pytest.param(b"?\n" * 2_100_000, "at most 2,000,000 lines", id="too long to start on"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(tmp_path, content, cause):
    (tmp_path / "names").write_bytes(content)
    with pytest.raises(UsageError, match=cause):
        streamner.load(names=tmp_path / "names")


@pytest.mark.parametrize(
    ("file", "content"),
    [
        ("list.txt", "\ufeff Café Noir \r\n\r\nAcme, Inc.\r\n"),
        ("list.txt", "Café Noir\tfacility\nAcme, Inc.\tcompany"),
        ("list.csv", 'Café Noir\n"Acme, Inc."\n'),
        ("list.CSV", "Our list;;\n;;\nId;Name;\n1;Café Noir;\n2;Acme, Inc.;\n"),
    ],
)
def test_a_gazetteer_may_be_a_list_or_a_table(tmp_path, file, content):
    (tmp_path / file).write_bytes(content.encode())
    assert read_phrases(tmp_path / file) == list(CLEAN)


@pytest.mark.parametrize("gap", ["\n", "\n\n"])
@pytest.mark.parametrize("comma", [",", ", "])
def test_a_name_that_reads_like_a_heading_is_a_name(tmp_path, gap, comma):
    labels = ["Motown", "Def Jam", "Text", "XL"]
    (tmp_path / "a.csv").write_text(gap.join(f"{name}{comma}label" for name in labels))
    (tmp_path / "b.csv").write_text(gap.join([*labels, "Name"]))
    assert types_in(tmp_path / "a.csv") == dict.fromkeys(labels, "label")
    assert read_phrases(tmp_path / "a.csv") == labels
    assert read_phrases(tmp_path / "b.csv") == [*labels, "Name"]


def test_a_bad_row_far_down_a_list_is_named(tmp_path):
    rows = "".join(f'n{number},city,"two\nlines"\n' for number in range(3000))
    (tmp_path / "names").write_text(f"name,type,note\n{rows}Lima\n")
    with pytest.raises(UsageError, match="line 6002: expected a name"):
        read_names(tmp_path / "names")


def test_a_folder_is_read_without_hidden_files_and_backups(tmp_path):
    (tmp_path / "cities.tsv").write_text("Oslo\tcity")
    for junk in [".DS_Store", "cities.tsv~", "cities.bak", "#cities.tsv#", "~$cities.tsv"]:
        (tmp_path / junk).write_text("Oslo\tstale")
    assert types_in(tmp_path) == {"Oslo": "city"}


def test_the_checksum_follows_what_a_list_says_and_not_its_layout(tmp_path):
    def checksum(content):
        (tmp_path / "names").write_bytes(content)
        return read_names(tmp_path / "names").checksum

    rows = [b"Oslo,city,a", b"Lima,city,a", b"Oslo,town,a", b"Oslo,city,b", b"Oslo,city,a,exact"]
    checksums = [checksum(HEADER + row) for row in [*rows, b"Oslo,city,a,,true"]]
    assert len(set(checksums)) == len(checksums)
    assert checksum(b'Cities\r\n\r\nID;Type;Name\r\n a ;city;"Oslo"\r\n') == checksums[0]


@given(st.lists(st.text("ab é,;東🎉", min_size=1).filter(str.strip), min_size=1), st.booleans())
def test_quoted_or_not_every_row_is_read(tmp_path_factory, names, quoted):
    path = tmp_path_factory.mktemp("names") / "names.tsv"
    path.write_text("".join((f'"{x}"' if quoted else x) + "\tkind\n" for x in names), "utf-8")
    assert read_names(path).names.rows(0, len(names) + 1) == [" ".join(x.split()) for x in names]
