"""What twitter-text extracts is one token of ours, but for the differences in docs/messages.md."""

import pytest
import regex
import yaml

from streamner.text.tokens import tokenize

HASHTAG_WITH_PUNCTUATION = r"#.*[^\p{L}\p{M}\p{N}_]"
CASHTAG_WITH_SUFFIX = r"\$\w+[._]"
URL_BESIDE_NON_ASCII = r"\P{ASCII}"
SHORT_LINK_BEFORE_PUNCTUATION = r"t\.co/\w+['-]"


def differs_on_purpose(kind, text, item):
    if kind == "urls":
        is_bare_domain = "/" not in item and not item.startswith("www.")
        beside = f"{URL_BESIDE_NON_ASCII}|{SHORT_LINK_BEFORE_PUNCTUATION}"
        return (is_bare_domain and not item.endswith(".com")) or regex.search(beside, text)
    return regex.match(HASHTAG_WITH_PUNCTUATION, item) or regex.search(CASHTAG_WITH_SUFFIX, text)


@pytest.mark.parametrize(
    ("kind", "sign"),
    [
        ("mentions", "@"),
        ("hashtags", "#"),
        ("hashtags_from_astral", "#"),
        ("cashtags", "$"),
        ("urls", ""),
        ("tco_urls_with_params", ""),
    ],
)
def test_extracted_items_stay_whole(data, kind, sign):
    cases = yaml.safe_load((data / "wire/twitter_text/extract.yml").read_bytes())["tests"][kind]
    checked = 0
    for case in cases:
        tokens = [case["text"][start:end] for start, end in tokenize([case["text"]]).spans()[0]]
        tokens = [token.replace("\uff03", "#").replace("\uff20", "@") for token in tokens]
        for item in case["expected"]:
            if not differs_on_purpose(kind, case["text"], sign + item):
                assert sign + item in tokens, case["description"]
                checked += 1
    assert checked >= len(cases) / 2
