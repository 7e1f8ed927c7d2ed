.PHONY: workflow-lint act-test gitea-test

# Needs actionlint, shellcheck and zizmor on PATH.
workflow-lint: .venv/ready
	$(BIN)/pytest -q tests/platforms/lint_checks.py

# These two need root, to cut the network, and act or gitea on PATH.
act-test: .venv/ready
	$(BIN)/pytest -q tests/platforms/act_checks.py

gitea-test: .venv/ready
	$(BIN)/pytest -q tests/platforms/gitea_checks.py
