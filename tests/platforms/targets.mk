.PHONY: workflow-lint act-test gitea-test

PARSER_DIR := .build/workflow-parser

# Needs actionlint, shellcheck, zizmor and Node on PATH.
workflow-lint: .venv/ready $(PARSER_DIR)/parse.mjs
	$(BIN)/pytest -q tests/platforms/lint_checks.py

# GitHub's parser imports JSON in a way that only a bundler accepts.
$(PARSER_DIR)/parse.mjs: tests/platforms/parse_workflows.mjs
	mkdir -p $(PARSER_DIR)
	npm install --prefix $(PARSER_DIR) --no-package-lock --no-audit --no-fund --ignore-scripts \
		@actions/workflow-parser@0.3.61 esbuild@0.28.2
	NODE_PATH=$(PARSER_DIR)/node_modules $(PARSER_DIR)/node_modules/.bin/esbuild $< --outfile=$@ --log-level=error \
		--bundle --format=esm --main-fields=module,main --external:node:fs

# These two need root, to cut the network, and act or gitea on PATH.
act-test: .venv/ready
	$(BIN)/pytest -q tests/platforms/act_checks.py

gitea-test: .venv/ready
	$(BIN)/pytest -q tests/platforms/gitea_checks.py
