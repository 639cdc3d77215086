"""The figures that the papers report, in percent."""

# Akhtar et al., table 4: precision, recall, F1 and token accuracy.
AKHTAR = {
    ("typed", "dev", "baseline"): (57.04, 44.38, 49.92, 96.44),
    ("typed", "dev", "all"): (61.23, 39.04, 47.68, 96.29),
    ("typed", "dev", "mode"): (70.71, 39.33, 50.54, 96.43),
    ("typed", "dev2015", "baseline"): (38.53, 30.88, 34.29, 94.14),
    ("typed", "dev2015", "all"): (37.14, 23.90, 29.08, 93.50),
    ("typed", "dev2015", "mode"): (48.33, 24.26, 32.35, 94.33),
    ("typed", "test", "baseline"): (35.56, 29.05, 31.97, 93.41),
    ("typed", "test", "all"): (42.41, 30.00, 35.14, 94.94),
    ("typed", "test", "mode"): (60.68, 29.65, 39.84, 94.54),
    ("untyped", "dev", "baseline"): (65.25, 55.90, 60.21, 96.95),
    ("untyped", "dev", "all"): (65.08, 57.58, 61.10, 96.92),
    ("untyped", "dev", "mode"): (69.81, 62.36, 65.88, 97.12),
    ("untyped", "dev2015", "baseline"): (55.79, 49.82, 52.63, 95.08),
    ("untyped", "dev2015", "all"): (51.49, 50.92, 51.21, 94.31),
    ("untyped", "dev2015", "mode"): (60.97, 53.51, 57.43, 95.60),
    ("untyped", "test", "baseline"): (53.86, 46.44, 49.88, 95.01),
    ("untyped", "test", "all"): (52.37, 56.32, 54.27, 95.55),
    ("untyped", "test", "mode"): (63.43, 51.44, 56.81, 95.50),
}

# Yang and Kim, table 2: F1 on the test set, without and with word representations.
YANG_BY_TYPE = {
    "company": (23.53, 26.87),
    "facility": (20.90, 25.40),
    "geo-loc": (47.10, 51.88),
    "movie": (9.09, 7.41),
    "musicartist": (0.00, 3.70),
    "other": (17.46, 19.69),
    "person": (57.30, 60.44),
    "product": (3.08, 10.34),
    "sportsteam": (12.82, 14.81),
    "tvshow": (0.00, 0.00),
}
YANG_WITHOUT_REPRESENTATIONS = 33.81
YANG = {"typed": 37.21, "untyped": 53.01}
