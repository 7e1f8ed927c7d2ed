"""Finding a value that a set of schemas all accept, or proving that there is none."""

from driftgate.schema.solver.answers import NO_VALUE, UNKNOWN, Answer, Found
from driftgate.schema.solver.search import Solver

__all__ = ["NO_VALUE", "UNKNOWN", "Answer", "Found", "Solver"]
