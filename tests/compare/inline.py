"""The comparison without its child process, which costs more than most of these cases do."""

from driftgate.compare.answers import answer
from driftgate.compare.contracts import compare_contracts
from driftgate.schema.budget import Budget


def compare(old, new):
    return compare_contracts(old, new, lambda jobs: [answer(job, Budget()) for job in jobs], 0.8)
