"""The model card's figures and plot. It reads the test sets, so run it only on a finished model."""

import gc
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

import streamner
from benchmarks import peers
from benchmarks.api import microseconds, recent_posts
from offline.corpus import read_corpus
from offline.corpus.labels import ADDRESS
from offline.evaluation import Evaluation, evaluate, on_tokens
from offline.public import public_file
from offline.shipped.recipe import HELD_OUT
from offline.training.calibration import calibration_error, outcomes
from streamner.text.tokens import tokenize

NOT_NAMES = set("CARDINAL DATE MONEY ORDINAL PERCENT QUANTITY TIME NORP LANGUAGE".split())  # noqa: SIM905
PEER_SECONDS = 10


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


def rivals(results, posts):
    """Each system's untyped F1 on each corpus, and its posts a second."""
    for name, tag in {
        "spaCy small": peers.spacy_ner("en_core_web_sm"),
        "spaCy large": peers.spacy_ner("en_core_web_lg"),
        "bert-base-NER": peers.bert_ner(),
    }.items():
        theirs = []
        for ours in results:
            names = [[x for x in spans if x[2] not in NOT_NAMES] for spans in tag(ours.texts)]
            # So that London counts for #London, and a name inside a mention or a link is dropped.
            grown = on_tokens(names, tokenize(ours.texts, splits_compounds=True))
            kept = only(Evaluation(ours.texts, grown, grown), lambda x, _: not ADDRESS.search(x))
            theirs.append(Evaluation(ours.texts, ours.gold, kept.predicted))
        speed = 1e6 / microseconds(tag, posts, 256, PEER_SECONDS)
        yield name, [result.scores.untyped.f1 for result in theirs], speed


def plot(points, file):
    figure = Figure((6.5, 3.6), layout="constrained")
    axes = figure.subplots()
    for name, (f1, *_), speed in points:
        axes.scatter(speed, f1, color="C0" if name == "streamner" else "grey")
        axes.annotate(name, (speed, f1), (0, 7), textcoords="offset points", ha="center")
    axes.set(
        xscale="log", xlabel="Posts a second on one core", ylabel="Untyped F1 on Bluesky posts"
    )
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

    compared, posts = [results["Dev"], results["TweetNER7"]], recent_posts()
    gc.freeze()
    speed = 1e6 / microseconds(streamner.load().tag_batch, posts, 1000)
    points = [("streamner", [x.scores.untyped.f1 for x in compared], speed)]
    points += rivals(compared, posts)
    for name, scores, speed in points:
        print(f"{name:<16} dev and TweetNER7 {np.round(scores, 1)}  {speed:9,.0f} posts a second")
    Path("build").mkdir(exist_ok=True)
    plot(points, "build/accuracy.png")


if __name__ == "__main__":
    main()
