PYTHON ?= python3
BIN := .venv/bin
IN_PARALLEL := --numprocesses 2 --dist loadfile

.DEFAULT_GOAL := help
.PHONY: help demo test fuzz lint reproduce kafka chaos model bench
.PHONY: test-bounds test-versions test-lowest test-newest test-teacher test-install test-systemd

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / {printf "%-14s %s\n", $$1, $$2}' $(MAKEFILE_LIST)

$(BIN)/python:
	$(PYTHON) -m venv .venv

# One stamp for each extra, so that the demo does not wait for the test tools.
.PRECIOUS: .venv/has-%
.venv/has-%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable '.[$*]'
	@touch $@

# spaCy's models are not on PyPI. They come from conda-forge if micromamba is at hand.
.PRECIOUS: .venv/spacy-%
.venv/spacy-%: .venv/has-model
	if command -v micromamba; then \
		micromamba create --yes --quiet --no-deps --channel conda-forge --prefix $(abspath $@) spacy-model-en_core_web_$* && \
		cp -r $$(find $@ -maxdepth 4 -name 'en_core_web_$**') .venv/lib/*/site-packages; \
	else $(BIN)/python -m spacy download en_core_web_$*; fi
	@touch $@

# Quix Streams asks for an older confluent-kafka than ours, so no extra can hold both.
.venv/quix: .venv/has-dev
	echo 'confluent-kafka[avro,json,protobuf,schemaregistry]' > $@.overrides
	$(BIN)/uv pip install --quiet --python .venv --overrides $@.overrides 'quixstreams>=3.20'
	@touch $@

demo: .venv/has-demo ## Watch tweets being tagged through an embedded Kafka broker
	$(BIN)/streamner demo

# More workers than cores, since those on Kafka mostly wait.
test: .venv/has-dev ## Run the tests
	$(BIN)/pytest $(IN_PARALLEL) --numprocesses 4

KERNEL_TESTS := $(addprefix tests/,streamner/text streamner/features streamner/tagging streamner/model offline/training offline/words)
# numba's cache does not tell checked code from unchecked, so this has a cache of its own.
test-bounds: .venv/has-dev ## Test the compiled code with every array index checked
	NUMBA_BOUNDSCHECK=1 NUMBA_CACHE_DIR=$(abspath build/numba-bounds) $(BIN)/pytest $(IN_PARALLEL) $(KERNEL_TESTS)

test-versions: test-lowest test-newest ## Run the tests that need no Java on our lowest and newest versions

# uv finds these Pythons, or fetches them. Either may also be a path.
LOWEST_PYTHON ?= 3.11
NEWEST_PYTHON ?= 3.15
test-lowest: WITH_PYTHON = $(LOWEST_PYTHON)
test-lowest: RESOLUTION = lowest-direct
test-newest: WITH_PYTHON = $(NEWEST_PYTHON)
test-newest: RESOLUTION = highest
test-lowest test-newest: .venv/has-dev
	$(BIN)/uv venv --quiet --clear --python $(WITH_PYTHON) build/$@
	$(BIN)/uv pip install --quiet --python build/$@ --resolution $(RESOLUTION) --editable '.[test]'
	NUMBA_CACHE_DIR=$(abspath build/$@/numba) build/$@/bin/pytest $(IN_PARALLEL) --ignore tests/broker

INSTALL_FROM ?= wheel or git
test-install: .venv/has-dev ## Install into an empty environment, and run the program there
	$(BIN)/pytest tests/broker/check_install.py -k '$(INSTALL_FROM)'

# Debian's releases. bullseye=FOLDER lends one whose own Python is too old the Python in FOLDER.
DEBIAN ?= bookworm trixie
test-systemd: .venv/has-dev ## Run the unit under systemd in containers; needs root, debootstrap and nspawn
	DEBIAN='$(DEBIAN)' $(BIN)/pytest tests/systemd/check_unit.py

test-teacher: .venv/has-dev .venv/has-distill ## Test distillation from a real transformer
	$(BIN)/pytest tests/teacher/check_transformer.py

fuzz: .venv/has-fuzz ## Fuzz the tokenizer and the readers, for two minutes each
	for target in tokenizer decoder corpus files; do $(BIN)/python -m tests.fuzz $$target || exit 1; done

lint: .venv/has-dev ## Check style, types and import directions
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

reproduce: .venv/has-train ## Repeat the papers' experiments and rewrite docs/reproduction.md
	$(BIN)/python -m offline.reproduction docs/reproduction.md build/reproduction

kafka: .venv/has-dev ## Run Apache Kafka on 127.0.0.1:9092 until Ctrl-C; needs Java 17 and Maven
	$(BIN)/python -m devkit.apache_kafka

chaos: .venv/has-dev ## Audit tweets through faults on three brokers, for both clients and delivery modes
	$(BIN)/python -m devkit.chaos

model: .venv/spacy-lg ## Rebuild the shipped model from the stored labels and selection
	$(BIN)/python -m offline.shipped.build

BENCHMARKS ?= api memory names sizes command daemon search offline accuracy correcting sampling
bench: .venv/has-bench .venv/quix .venv/spacy-sm .venv/spacy-lg ## Measure against peers and targets; BENCHMARKS=api runs one
	for name in $(BENCHMARKS); do \
		OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 $(BIN)/python -m benchmarks.$$name || exit 1; \
	done
