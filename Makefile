PYTHON ?= python3
BIN := .venv/bin

.DEFAULT_GOAL := help
.PHONY: help demo test fuzz lint reproduce kafka chaos

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / {printf "%-14s %s\n", $$1, $$2}' $(MAKEFILE_LIST)

$(BIN)/python:
	$(PYTHON) -m venv .venv

# One stamp for each extra, so that the demo does not wait for the test tools.
.PRECIOUS: .venv/has-%
.venv/has-%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable '.[$*]'
	@touch $@

demo: .venv/has-demo ## Watch tweets being tagged through an embedded Kafka broker
	$(BIN)/streamner demo

test: .venv/has-dev ## Run the tests
	$(BIN)/pytest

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
	$(BIN)/python -m tests.broker.apache_kafka

chaos: .venv/has-dev ## Audit a million tweets through fifty faults, in both delivery modes
	$(BIN)/python -m tests.broker.chaos
