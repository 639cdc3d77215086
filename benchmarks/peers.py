"""Other taggers, each as a function from a list of texts to their entities."""

from benchmarks import crfsuite_peer

plain_crfsuite = crfsuite_peer.load


def spacy_ner(name="en_core_web_sm"):
    """With only its NER, which has a token-to-vector layer of its own."""
    import spacy

    unused = ["tok2vec", "tagger", "parser", "senter", "attribute_ruler", "lemmatizer"]
    nlp = spacy.load(name, exclude=unused)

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
