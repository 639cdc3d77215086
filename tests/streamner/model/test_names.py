import pytest

import streamner
from streamner.errors import UsageError
from streamner.text.name_lists import read_names, read_phrases

NAMES = {"Zorblax Prime": "planet", "Café Noir": "facility", "@some_bot": "Product", "Chicago": "-"}
CLEAN = {"Café Noir": "facility", "Acme, Inc.": "company"}


@pytest.fixture(scope="module")
def tagger():
    return streamner.load(names=NAMES)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("off to zorblax  PRIME now", [("zorblax  PRIME", "planet")]),
        ("so good #ZorblaxPrime", [("#ZorblaxPrime", "planet")]),
        ("so good #zorblaxprime", [("#zorblaxprime", "planet")]),
        ("so good #VisitZorblaxPrime2030", [("ZorblaxPrime", "planet")]),
        ("at Cafe\u0301 Noir", [("Cafe\u0301 Noir", "facility")]),
        ("ask @some_bot or @other_bot", [("@some_bot", "product")]),
    ],
)
def test_a_listed_name_is_a_certain_entity(tagger, text, expected):
    entities = tagger.tag(text)
    assert [(entity.text, entity.type) for entity in entities] == expected
    assert entities[0].confidence == 1


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("www.acme.com", "see http://t.co/a, www.other.com or www.Acme.com.", ["www.Acme.com"]),
        ("by @acme now", "by @other now, by @Acme now", ["by @Acme now"]),
        ("Acme Inc.", "Acme Inc., the Acme Inc.'s rival, Acme Inc!!", ["Acme Inc."] * 2),
        ("Wham!", "Wham!!! and Wham?!", ["Wham!"]),
        ("Beyoncé", "#Beyonce\u0301Live #BeyoncéLive", ["Beyonce\u0301", "Beyoncé"]),
        ("दिल", "#दाल #दिल्ली #दिल", ["#दिल"]),
    ],
)
def test_a_name_matches_itself_and_nothing_like_it(tagger, name, text, expected):
    found = streamner.Tagger(tagger.model, {name: "listed"}, ["listed"]).tag(text)
    assert [entity.text for entity in found] == expected


@pytest.mark.parametrize(
    "names", [{"Oslo": None}, {7: "city"}, {"Oslo": " "}, {"x" * 101: "a"}, {"A": "b", "a": "c"}]
)
def test_a_mapping_is_checked_as_a_file_is(names):
    with pytest.raises(UsageError, match=r"^names\["):
        streamner.load(names=names)


def test_a_name_may_be_repeated_with_its_type_in_another_case():
    assert streamner.load(names={"Qo": "Moon", "QO": "moon"}).tag("qo")[0].type == "Moon"


def test_suppresses_only_the_name_itself(tagger):
    found = tagger.tag("flying to Chicago and then to Boston to watch the Chicago Bulls game")
    assert [entity.text for entity in found] == ["Boston", "Chicago Bulls"]


def test_a_name_replaces_the_entities_that_it_overlaps():
    tagger = streamner.load(names={"York and Los": "odd"})
    found = tagger.tag("flying to New York and Los Angeles and then to Boston")
    assert [entity.text for entity in found] == ["York and Los", "Boston"]


def test_names_reach_token_labels(tagger):
    labels = tagger.tag_tokens([["see", "zorblax", "prime", "#GoZorblaxPrime"]])
    assert labels == [["O", "B-planet", "I-planet", "B-planet"]]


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
    assert read_names(tmp_path / "names") == CLEAN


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
        (b"x" * 101 + b",long", "at most 100"),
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


def test_a_folder_is_read_without_hidden_files_and_backups(tmp_path):
    (tmp_path / "cities.tsv").write_text("Oslo\tcity")
    for junk in [".DS_Store", "cities.tsv~", "cities.bak", "#cities.tsv#", "~$cities.tsv"]:
        (tmp_path / junk).write_text("Oslo\tstale")
    assert read_names(tmp_path) == {"Oslo": "city"}
