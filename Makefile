PYTHON ?= python3
BIN := .venv/bin

.DEFAULT_GOAL := help
.PHONY: help demo test fuzz lint reproduce kafka chaos test-teacher test-install model bench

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

demo: .venv/has-demo ## Watch tweets being tagged through an embedded Kafka broker
	$(BIN)/streamner demo

test: .venv/has-dev ## Run the tests
	$(BIN)/pytest --numprocesses 2 --dist loadfile

INSTALL_FROM ?= wheel or git
test-install: .venv/has-dev ## Install into an empty environment, and run the program there
	$(BIN)/pytest tests/broker/check_install.py -k '$(INSTALL_FROM)'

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

chaos: .venv/has-dev ## Audit a million tweets through fifty faults, in both delivery modes
	$(BIN)/python -m devkit.chaos

model: .venv/spacy-lg ## Rebuild the shipped model from the stored labels and selection
	$(BIN)/python -m offline.shipped.build

BENCHMARKS ?= api memory command daemon search offline accuracy
bench: .venv/has-bench .venv/spacy-sm .venv/spacy-lg ## Measure against peers and targets; BENCHMARKS=api runs one
	for name in $(BENCHMARKS); do \
		OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 $(BIN)/python -m benchmarks.$$name || exit 1; \
	done
