"""Bounds on untrusted input. Each is far above what real servers and configs need."""

MAX_BYTES = 64 * 1024 * 1024
MAX_ITEMS = 50_000
MAX_PAGES = 10_000
# Of a stdio server's output, messages or not.
MAX_LINES = 200_000
# The SDK's JSON parser gives up at about 200 levels.
MAX_NESTING = 180
MAX_INTEGER_DIGITS = 1_000

MAX_YAML_BYTES = 1024 * 1024
MAX_YAML_ALIASES = 1_000
# Counted as if every alias were written out.
MAX_YAML_VALUES = 200_000


def megabytes(size: int) -> str:
    return f"{size / (1024 * 1024):g} MB"
