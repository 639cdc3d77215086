import random
import string

import pytest
from hypothesis import given
from hypothesis import strategies as st

from offline.sampling.choice import most_instructive
from offline.sampling.copies import near_copies
from offline.sampling.pool import draw
from offline.sampling.words import PostWords
from streamner.formats.posts import Post
from streamner.messages.annotator import Annotator
from streamner.messages.settings import TaggingSettings

WORDS = """we saw a very good thing there and then went home to eat some more of it while they
slept but nobody could tell why this should ever happen again on such days as these when rain
falls over every small house near our old school so please bring your own coat next time""".split()  # noqa: SIM905


@pytest.fixture(scope="module")
def annotator():
    return Annotator(TaggingSettings())


def chatter(rng):
    return " ".join(rng.sample(WORDS, 6))


def test_each_frequent_unknown_name_is_chosen_before_rare_and_known_ones(annotator):
    rng, frequent = random.Random(0), ["Zorvex", "Quilbo", "Drannik"]
    rare = ["".join(rng.choices(string.ascii_lowercase, k=7)).title() for _ in range(100)]
    names = 20 * frequent + rare + 60 * ["Donald Trump"] + 200 * ["lol"]
    texts = [f"{chatter(rng)} {name} {chatter(rng)}" for name in names]
    texts += [f"you can win a free Spammo right now, only {n} left #deal{n}" for n in range(200)]
    chosen = most_instructive([list(map(Post, texts))], annotator, 3, seed=0)
    assert sorted(x for x in frequent for post in chosen if x in post.text) == sorted(frequent)


def test_a_post_in_another_language_is_left_out_though_it_is_not_marked(annotator):
    english = ["omg ngl Zorvex kinda slaps fr", "#Zorvex", "Quilbo Drannik Wins Big Again"]
    english += ["Pfizer halts obesity pill trial amid liver toxicity concerns"]
    others = [
        "Heute spielt die Mannschaft gegen einen starken Gegner und wir freuen uns darauf",
        "Hoy vamos a ver el partido con los amigos porque juega Quilbo",
    ]
    chosen = most_instructive([list(map(Post, english + others))], annotator, 5, seed=0)
    assert {post.text for post in chosen} == set(english)


@given(st.randoms(use_true_random=True))
def test_a_post_with_a_word_changed_is_a_near_copy_and_another_post_is_not(rng):
    words = rng.sample(WORDS, 32)
    original, other = " ".join(words[:16]), " ".join(words[16:])
    words[rng.randrange(16)] = "changed"
    copy = f"RT @user{rng.random()}: {' '.join(words[:16]).upper()} #a #b https://t.example/1"
    batches = PostWords.of([original, "#one", other]), PostWords.of(["#two", copy, "#ONE"])
    assert near_copies(batches).tolist() == [False] * 4 + [True] * 2


def test_the_pool_is_a_fair_draw_that_hardly_grows_with_the_stream(annotator):
    tagged = []

    class Counting:
        def annotate(self, posts):
            tagged.extend(posts)
            return annotator.annotate(posts)

    def numbers(posts, seed):
        batches = (posts[n : n + 100] for n in range(0, len(posts), 100))
        return [int(message.text) for message in draw(batches, Counting(), 200, seed)]

    posts = [Post(str(n)) for n in range(20_000)]
    drawn = numbers(posts, 0)
    assert len(set(drawn)) == 200
    assert 70 < sum(n < 10_000 for n in drawn) < 130
    assert len(tagged) < 2_000
    assert numbers(posts[::-1] + posts, 0) == drawn != numbers(posts, 1)
