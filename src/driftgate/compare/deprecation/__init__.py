"""Recognising that a server has announced the end of a tool or a field.

Real servers say it in prose, and the word alone proves nothing: a description may speak of deprecated runtimes, or
of two of its own fields. So an announcement is known by its position. A team can let announced removals pass, and
therefore a doubtful wording counts as no announcement.
"""

from driftgate.compare.deprecation.definitions import is_deprecated, is_tool_deprecated, only_adds_announcement
from driftgate.compare.deprecation.instructions import deprecated_tools, is_server_deprecated

__all__ = ["deprecated_tools", "is_deprecated", "is_server_deprecated", "is_tool_deprecated", "only_adds_announcement"]
