from offline.corpus import Marked, sentences_of
from offline.distill.mining import mine_names


def posts(*marked):
    """Each is a text and then its entities, as "name/type"."""
    return list(
        sentences_of(
            Marked(text, [(text.index(x), text.index(x) + len(x), kind) for x, kind in entities])
            for text, *written in marked
            for entities in [[entity.split("/") for entity in written]]
        )
    )


def test_a_persons_name_is_kept_only_from_several_different_posts():
    sentences = posts(
        *[("hi Ann Lee, Ann Lee", "Ann Lee/person")] * 5,
        *[(f"hi Ann Lee, Ann Lee http://x.example/{n} @u{n}", "Ann Lee/person") for n in "ab"],
        ("bye Ann Lee", "Ann Lee/person"),
        *[(f"Bo Day wins {n}", "Bo Day/person") for n in range(3)],
        ("off to Lima", "Lima/city"),
        ("ask Cy Fox", "Cy Fox/person"),
    )
    assert mine_names(sentences, {"Cy Fox": ["person"]}).phrases == ["cy fox", "bo day", "lima"]


def test_a_known_name_that_is_never_an_entity_is_dropped():
    sentences = posts(*[(f"Up we go {n}",) for n in range(20)], ("in Lima", "Lima/city"))
    known = {"Up": ["movie"], "Oslo": ["city"]}
    assert mine_names(sentences, known).phrases == ["oslo", "lima"]


def test_the_labels_outvote_the_list_on_a_type():
    sentences = posts(*[(f"go Lima {n}", "Lima/team") for n in range(9)], ("a Rex", "Rex/team"))
    gazetteer = mine_names(sentences, {"Lima": ["city"], "Oslo": ["city"]})
    types = dict(zip(gazetteer.phrases, gazetteer.columns["types"], strict=True))
    assert types["lima"] == types["rex"] != types["oslo"]


def test_names_are_kept_as_they_are_matched():
    sentences = posts(
        ("in İzmir", "İzmir/a"),
        ("to ᴏꜱʟᴏ", "ᴏꜱʟᴏ/a"),
        ("at Oslo", "Oslo/a"),
        ("\uff20bob", "\uff20bob/a"),
    )
    assert mine_names(sentences).phrases == ["izmir", "oslo"]


def test_handles_and_links_are_never_names():
    sentences = posts(("@bob and bob.bsky.social at X", "@bob/a", "bob.bsky.social/a", "X/a"))
    assert mine_names(sentences).phrases == ["x"]
