"""Other taggers, each as a function from a list of texts to their entities."""

from contextlib import ExitStack
from dataclasses import replace

from devkit.oracle import trained_by_crfsuite
from offline.corpus import Sentence, read_corpus, spans
from offline.public import public_file
from offline.training import Lbfgs, Recipe
from streamner.model.directory import load_model
from streamner.text.tokens import tokenize

_open_models = ExitStack()


def spacy_pipeline(name="en_core_web_sm"):
    """With only its NER, which has a token-to-vector layer of its own."""
    import spacy

    unused = ["tok2vec", "tagger", "parser", "senter", "attribute_ruler", "lemmatizer"]
    return spacy.load(name, exclude=unused)


def spacy_ner(name="en_core_web_sm"):
    nlp = spacy_pipeline(name)

    def tag(texts):
        docs = nlp.pipe(texts, batch_size=256) if len(texts) > 1 else map(nlp, texts)
        return [[(e.start_char, e.end_char, e.label_) for e in doc.ents] for doc in docs]

    return tag


def bert_ner(name="dslim/bert-base-NER"):
    from transformers import pipeline

    ner = pipeline("token-classification", name, aggregation_strategy="first", device="cpu")

    def tag(texts):
        order = sorted(range(len(texts)), key=lambda n: len(texts[n]))  # to waste little on padding
        found = dict(zip(order, ner([texts[n] for n in order], batch_size=16), strict=True))
        return [
            [(e["start"], e["end"], e["entity_group"]) for e in found[n]] for n in sorted(found)
        ]

    return tag


def plain_crfsuite():
    """Feature dicts and `pycrfsuite.Tagger`, with the shipped features and no confidences.

    Our compiled attributes fill its dicts and its model is small, both of which flatter it.
    """
    shipped = load_model()
    recipe = replace(Recipe(shipped.crf.features, shipped.resources), trainer=Lbfgs(iterations=10))
    training = trained_by_crfsuite(read_corpus([public_file("wnut15/dev.conll")]), recipe)
    crf, _, tagger, items = _open_models.enter_context(training)

    def tag(texts):
        tweets = [Sentence(words, ["O"] * len(words)) for words in tokenize(texts).strings()]
        return [spans([crf.labels[int(n)] for n in tagger.tag(tweet)]) for tweet in items(tweets)]

    return tag
