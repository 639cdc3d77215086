"""Word vectors from a far wider text than our tweets: those of spaCy's large English model."""

import numpy as np
import spacy
from sklearn.decomposition import PCA
from sklearn.preprocessing import normalize

from offline.words.cca import cluster_columns
from streamner.features.lexicon import Lexicon

SOURCE = "en_core_web_lg"


def web_vectors(max_words: int, dimensions: int, clusters: tuple[int, ...]) -> Lexicon:
    vocabulary = spacy.load(SOURCE, exclude=["parser", "ner"]).vocab
    rows: dict[str, int] = {}
    for key, row in vocabulary.vectors.key2row.items():  # the commonest first
        word = vocabulary.strings[key].lower()
        if word.replace("-", "").isalpha() and len(rows) < max_words:
            rows.setdefault(word, row)
    original = normalize(np.asarray(vocabulary.vectors.data)[list(rows.values())])
    vectors = normalize(PCA(dimensions, random_state=0).fit_transform(original))
    return Lexicon.of(rows, vector=vectors, **cluster_columns(vectors, clusters))
