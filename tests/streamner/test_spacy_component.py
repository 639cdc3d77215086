import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import spacy
from hypothesis import given
from hypothesis import strategies as st

import streamner

TEXT = "Taylor Swift is flying to Chicago tomorrow"
GLUED = "we love Zorblax|Quux"  # the names are one token to spaCy
NAMES = {"Zorblax": "planet", "Quux": "moon"}
PIECES = st.sampled_from(
    [*NAMES, "New York", "Obama", " in ", " ", "\n", "|", ".", "#", "🟣", "'s"]
)
SMALL_MODEL = Path(__file__).parent / "model" / "format-1"

IN_A_NEW_PROCESS = """
import json, multiprocessing, sys, spacy
multiprocessing.set_start_method("spawn")
spacy.blank("en")
assert "numba" not in sys.modules
docs = spacy.load(sys.argv[1]).pipe(sys.argv[2:], n_process=2, batch_size=1)
print(json.dumps([[[x.text, x.label_, x.kb_id_] for x in doc.ents] for doc in docs]))
"""


def pipeline(*earlier, **config):
    nlp = spacy.blank("en")
    for name in earlier:
        nlp.add_pipe(name)
    nlp.add_pipe("streamner", config=config)
    return nlp


def named(spans):
    return [(span.text, span.label_) for span in spans]


@pytest.fixture(scope="module")
def nlp():
    return pipeline(names=NAMES)


@given(st.lists(st.lists(PIECES, max_size=8).map("".join), max_size=4))
def test_ents_are_exactly_the_taggers_entities(nlp, texts):
    found = nlp.get_pipe("streamner").tagger.tag_batch(texts)
    for docs in nlp.pipe(texts, batch_size=3), map(nlp, texts):
        for doc, text, entities in zip(docs, texts, found, strict=True):
            assert (doc.text, doc._.streamner) == (text, [x.to_dict() for x in entities])
            assert [(x.text, x.start_char, x.end_char, x.label_) for x in doc.ents] == [
                (x.text, x.start, x.end, x.type) for x in entities
            ]


def test_tokens_that_others_annotated_stay_whole_and_nothing_is_lost_silently(nlp):
    assert named(nlp(GLUED).ents) == list(NAMES.items())
    with pytest.warns(UserWarning, match="share a token"):
        doc = pipeline("sentencizer", names=NAMES)(GLUED)
    assert named(doc.ents) == [("Zorblax|Quux", "planet")]
    assert named(doc.spans["streamner"]) == [("Zorblax|Quux", kind) for kind in NAMES.values()]


@pytest.mark.parametrize(("overwrite", "first"), [(False, "Swift"), (True, "Taylor Swift")])
def test_earlier_entities_stay_unless_asked(overwrite, first):
    nlp = pipeline("entity_ruler", overwrite_ents=overwrite)
    nlp.get_pipe("entity_ruler").add_patterns([{"label": "BIRD", "pattern": "Swift"}])
    assert [span.text for span in nlp(TEXT).ents] == [first, "Chicago"]


def test_filters_and_their_mistakes():
    assert named(pipeline(types=["geo-loc"])(TEXT).ents) == [("Chicago", "geo-loc")]
    with pytest.raises(streamner.StreamnerError, match="from 0 to 1"):
        pipeline(min_confidence=2.0)
    with pytest.raises(streamner.StreamnerError, match="nowhere is not a model"):
        pipeline(model="nowhere")(TEXT)


def test_a_saved_pipeline_needs_no_import_and_no_original_files(tmp_path):
    own = tmp_path / "own"
    shutil.copytree(SMALL_MODEL, own / "model")
    (own / "names.tsv").write_text(
        'name\ttype\tid\tmatch\nZorblax, "Inc"\tfirm\tz\t\nQuux\tmoon\t\texact\n'
    )
    nlp = pipeline(model=str(own / "model"), names=str(own / "names.tsv"), types=["firm", "moon"])
    nlp.to_disk(tmp_path / "saved")
    shutil.rmtree(own)
    texts = ['at Zorblax, "Inc" now', "Quux or QUUX"]
    command = [sys.executable, "-c", IN_A_NEW_PROCESS, tmp_path / "saved", *texts]
    assert json.loads(subprocess.check_output(command, timeout=300)) == [
        [['Zorblax, "Inc"', "firm", "z"]],
        [["Quux", "moon", ""]],
    ]


def test_names_from_a_mapping_are_saved(nlp, tmp_path):
    nlp.to_disk(tmp_path / "saved")
    assert named(spacy.load(tmp_path / "saved")(GLUED).ents) == list(NAMES.items())
