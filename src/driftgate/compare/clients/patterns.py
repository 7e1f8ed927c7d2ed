"""Whether the TypeScript clients can compile a regular expression.

They use JavaScript's `u` flag, which is strict: it refuses Python's spellings, and every escape that is not needed.
"""

import re
from functools import lru_cache

from driftgate.schema.strings import compiles_in_javascript

# Escapes and classes are matched as well, so that nothing inside them is taken for one of the named pieces.
_PIECE = re.compile(
    r"""
    (?P<repeated_boundary> \\[bB][*+?{] )
  | (?P<modifier> \(\?[ims-] )
  | \(\?< (?P<group_name> [\w$]+ ) >
  | \\.
  | \[ (?: [^\]\\] | \\. )*+ \]?
    """,
    re.VERBOSE | re.DOTALL,
)


@lru_cache(maxsize=256)  # a generator repeats a few long patterns in every tool
def compiles_in_node(pattern: str) -> bool:
    """Our engine follows a later JavaScript than Node 20, which the clients still support, and so takes more."""
    if not compiles_in_javascript(pattern):
        return False
    group_names = set()
    for piece in _PIECE.finditer(pattern):
        if piece["repeated_boundary"] or piece["modifier"] or piece["group_name"] in group_names:
            return False
        if piece["group_name"]:
            group_names.add(piece["group_name"])
    return True
