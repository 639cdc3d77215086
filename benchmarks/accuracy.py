"""The model card's figures and plot. It reads the test sets, so run it only on a finished model."""

import gc
from functools import partial
from pathlib import Path

from matplotlib.figure import Figure

import streamner
from benchmarks import peers
from benchmarks.api import microseconds, ours
from benchmarks.texts import recent_posts
from offline.corpus import read_corpus
from offline.corpus.labels import ADDRESS
from offline.evaluation import Evaluation, evaluate, on_tokens
from offline.public import public_file
from offline.shipped.recipe import HELD_OUT
from offline.training.calibration import calibration_error, outcomes
from streamner.text.tokens import tokenize

NOT_NAMES = set("CARDINAL DATE MONEY ORDINAL PERCENT QUANTITY TIME NORP LANGUAGE".split())  # noqa: SIM905
# The types on whose meaning every system and corpus here agrees, by the names that they use.
SHARED = {
    **dict.fromkeys(["person", "PER", "PERSON"], "person"),
    **dict.fromkeys(["geo-loc", "location", "LOC", "GPE"], "place"),
    **dict.fromkeys(["company", "sportsteam", "corporation", "ORG"], "organisation"),
}
COMPARED = {"Dev": "Bluesky, model-labelled", "TweetNER7": "TweetNER7, labelled by people"}
PEERS = {
    "python-crfsuite": peers.plain_crfsuite,
    "spaCy small": partial(peers.spacy_ner, "en_core_web_sm"),
    "spaCy large": partial(peers.spacy_ner, "en_core_web_lg"),
    "bert-base-NER": peers.bert_ner,
}
PEER_SECONDS = 5


def corpus(name):
    return read_corpus([public_file(name)])


def show(name, result):
    scores, intervals = result.scores, result.intervals()
    cells = [
        f"{task} P {s.precision:.1f} R {s.recall:.1f} F1 {s.f1:.2f} ({low:.1f} to {high:.1f})"
        for (task, (low, high)), s in zip(
            intervals.items(), (scores.typed, scores.untyped), strict=True
        )
    ]
    print(f"{name:<24}", *cells, sep="  ")


def only(result, wanted):
    """The evaluation of just the entities for which wanted(name, type) holds."""
    sides = (
        [
            [(a, b, kind) for a, b, kind in spans if wanted(text[a:b], kind)]
            for text, spans in zip(result.texts, side, strict=True)
        ]
        for side in (result.gold, result.predicted)
    )
    return Evaluation(result.texts, *sides)


def show_kinds(tagger, *results):
    listed = set(tagger.model.resources["mined"].phrases)
    kinds = {kind: lambda _, own, kind=kind: own == kind for kind in tagger.types}
    kinds["hashtags"] = lambda name, _: name.startswith("#")
    kinds["listed names"] = lambda name, _: name.lower() in listed
    kinds["other names"] = lambda name, _: name.lower() not in listed
    for kind, wanted in kinds.items():
        parts = [only(result, wanted) for result in results]
        cells = (
            "{0.gold:5} R {0.recall:.0f} F1 {0.f1:.1f} ({1[0]:.0f} to {1[1]:.0f})".format(
                part.scores.typed, part.intervals()["typed"]
            )
            for part in parts
        )
        print(f"{kind:<14}", *cells, sep="   ")
    print("Wrong types:", results[0].confusions().most_common(3))


def on_shared_types(result):
    """A guess at an entity of any other type is neither right nor wrong."""
    gold, predicted = [], []
    for truths, guesses in zip(result.gold, result.predicted, strict=True):
        others = [(a, b) for a, b, kind in truths if kind not in SHARED]
        guesses = [x for x in guesses if not any(a < x[1] and x[0] < b for a, b in others)]
        for side, spans in (gold, truths), (predicted, guesses):
            side.append([(a, b, SHARED[kind]) for a, b, kind in spans if kind in SHARED])
    return Evaluation(result.texts, gold, predicted)


def of_peer(tag, result):
    """The same evaluation, of another tagger's names."""
    names = [[x for x in spans if x[2] not in NOT_NAMES] for spans in tag(result.texts)]
    # So that London counts for #London, and a name inside a mention or a link is dropped.
    grown = on_tokens(names, tokenize(result.texts, splits_compounds=True))
    kept = only(Evaluation(result.texts, grown, grown), lambda x, _: not ADDRESS.search(x))
    return Evaluation(result.texts, result.gold, kept.predicted)


def systems(results):
    """Each one's name, its evaluations, and its recent posts a second."""
    posts = recent_posts()
    gc.freeze()
    yield "streamner", results, 1e6 / ours(posts, 1000)
    for name, load in PEERS.items():
        tag = load()
        theirs = [of_peer(tag, result) for result in results]
        yield name, theirs, 1e6 / microseconds(tag, posts, 256, PEER_SECONDS)


def compare(results):
    row = "{:<18}{:>22}{:>22}{:>22}{:>22}{:>16}".format
    headings = [f"{x}, {task}" for task in ("untyped", "3 types") for x in COMPARED]
    print("\n" + row("F1", *headings, "Posts a second"))
    points = []
    for name, own, speed in systems(results):
        shared = list(map(on_shared_types, own))
        cells = [
            "{:.1f} ({:.1f} to {:.1f})".format(getattr(x.scores, task).f1, *x.intervals()[task])
            for task, each in (("untyped", own), ("typed", shared))
            for x in each
        ]
        print(row(name, *cells, f"{speed:,.0f}"), flush=True)
        points.append((name, [x.scores.typed.f1 for x in shared], speed))
    Path("build").mkdir(exist_ok=True)
    plot(points, "build/accuracy.png")


def plot(points, file):
    figure = Figure((7, 3.8), layout="constrained")
    axes = figure.subplots()
    names, scores, speeds = zip(*points, strict=True)
    colours = ["C0" if name == "streamner" else "grey" for name in names]
    axes.vlines(speeds, *zip(*scores, strict=True), colors=colours, linewidth=0.6)
    corpora = zip(COMPARED.values(), zip(*scores, strict=True), "os", strict=True)
    for label, f1s, marker in corpora:
        axes.scatter(speeds, f1s, color=colours, marker=marker, zorder=2)
        axes.scatter([], [], color="black", marker=marker, label=label)
    for name, f1s, speed in points:
        below = name == "spaCy small"  # which is about as fast as the large one
        place, shift = ((speed, min(f1s)), (0, -15)) if below else ((speed, max(f1s)), (0, 7))
        axes.annotate(name, place, shift, textcoords="offset points", ha="center")
    axes.set(xscale="log", xlabel="Posts a second on one core")
    axes.set(ylabel="F1 on people, places and organisations")
    axes.xaxis.set_major_formatter("{x:,.0f}")
    axes.legend(loc="lower right", frameon=False)
    axes.margins(0.15)
    axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(file, dpi=110)


def main():
    tagger, dev = streamner.load(), corpus("recent/dev.jsonl")
    held_out, test = corpus("recent/train.jsonl.xz")[:HELD_OUT], corpus("wnut15/test.conll")
    results = {
        "Dev": evaluate(tagger, dev, from_text=True),
        "Dev in lower case": evaluate(tagger, [s.recased(str.lower) for s in dev], from_text=True),
        "Dev in capitals": evaluate(tagger, [s.recased(str.upper) for s in dev], from_text=True),
        "Held-out posts": evaluate(tagger, held_out, from_text=True),
        "TweetNER7": evaluate(tagger, corpus("other-ner/tweetner7/dev.conll")),
        "W-NUT 2015 test": evaluate(tagger, test),
    }
    for name, result in results.items():
        show(name, result)
    for name, sentences in ("held-out posts", held_out), ("W-NUT 2015 test", test):
        print(f"Calibration error on {name}: {calibration_error(*outcomes(tagger, sentences)):.3f}")
    show_kinds(tagger, results["Dev"], results["Held-out posts"])
    compare([results[name] for name in COMPARED])


if __name__ == "__main__":
    main()
