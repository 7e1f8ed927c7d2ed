"""The parts of the pull request comment: its values, what it shows unfolded, and how it is cut to size."""

from typing import Any

Values = dict[str, Any]  # for a template, by name
