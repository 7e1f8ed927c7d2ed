.PHONY: image-test image-standins

# Builds the image and runs pull requests in it, with Docker where an engine runs and otherwise buildah, as root.
image-test: .venv/ready
	$(BIN)/pytest -q -s tests/image/checks.py

# For buildah on a machine that reaches no image registry. Needs mmdebstrap and micromamba.
image-standins:
	unshare --mount tests/image/standins.sh
