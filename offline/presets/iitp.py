"""The 13 families of features in section 3.9 of Akhtar, Sikdar and Ekbal (2015)."""

from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS  # the paper's list, from Glasgow

from offline.presets.label_lists import entity_names, frequent_words, words_before_entities
from offline.presets.syntax import ARK_CLUSTERS_CREDIT, ARK_CREDIT, ark_tagger
from offline.training import Lbfgs, Recipe
from streamner.features.feature import window
from streamner.features.lexicon import Lexicon

NEAR, WIDE = range(-1, 2), range(-2, 3)

FEATURES = (
    *window("word lower", WIDE),  # 1. local context
    *window("pos.tag", WIDE),  # 2. part of speech
    *window("long", NEAR),  # 3. word length
    *window("prefix1 prefix2 prefix3 prefix4 suffix1 suffix2 suffix3 suffix4", NEAR),  # 4. affixes
    *window("normalised", NEAR),  # 5. word normalisation
    *window("before_entity.listed", NEAR),  # 6. previous word
    *window("stop.listed", NEAR),  # 7. stop word
    *window("initial_capital inner_capital all_capitals", NEAR),  # 8. upper case
    *window("all_digits", NEAR),  # 9. all digits
    *window("letters_and_digits", NEAR),  # 10. letters and digits
    *window("first last", NEAR),  # 11. first and last word
    *window("frequent.listed", NEAR),  # 12. word frequency
    *window("entities.kind", NEAR),  # 13. gazetteer
)


def recipe() -> Recipe:
    return Recipe(
        FEATURES,
        resources=ark_tagger() | {"stop": Lexicon.of(sorted(ENGLISH_STOP_WORDS))},
        from_labels={
            "before_entity": words_before_entities,
            "frequent": frequent_words,
            "entities": entity_names,
        },
        trainer=Lbfgs(l2=0.3, iterations=60),
        credits=(ARK_CREDIT, ARK_CLUSTERS_CREDIT, "Stop words of the Glasgow IR Group"),
    )
