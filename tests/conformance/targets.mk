# The official suite's client scenarios, run against our capture. Only the alpha releases have the schema scenarios.
CONFORMANCE_VERSION := 0.2.0-alpha.12
CONFORMANCE_DIR := .build/conformance-$(CONFORMANCE_VERSION)
CONFORMANCE := PYTHONPATH=tests node $(CONFORMANCE_DIR)/node_modules/@modelcontextprotocol/conformance/dist/index.js \
	client --command "$(BIN)/python -m conformance.adapter"

.PHONY: conformance conformance-node

conformance: .venv/ready $(CONFORMANCE_DIR)/ready
	$(CONFORMANCE) --scenario json-schema-2020-12-preservation --spec-version 2025-11-25
	$(CONFORMANCE) --scenario json-schema-2020-12-preservation --spec-version 2026-07-28
	$(CONFORMANCE) --scenario json-schema-ref-no-deref --spec-version 2026-07-28
	$(CONFORMANCE) --scenario initialize --spec-version 2025-11-25

conformance-node:
	@node -e 'process.exit(parseInt(process.versions.node) >= 22 ? 0 : 1)' 2>/dev/null || \
		{ echo "make conformance needs Node 22 or later on PATH." >&2; exit 1; }

$(CONFORMANCE_DIR)/ready: | conformance-node
	mkdir -p $(CONFORMANCE_DIR)
	npm install --prefix $(CONFORMANCE_DIR) --no-package-lock --no-audit --no-fund --ignore-scripts \
		@modelcontextprotocol/conformance@$(CONFORMANCE_VERSION)
	touch $@
