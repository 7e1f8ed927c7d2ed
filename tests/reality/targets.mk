.PHONY: reality

# Holds our verdicts to real frameworks, clients and published servers. It installs them, so it needs a registry and npm.
reality: .venv/ready
	$(BIN)/pytest -q -s $(wildcard tests/reality/*_checks.py)
