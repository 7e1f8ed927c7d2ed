"""The snapshot that one run hands to another: a fresh baseline, with what only that run observed."""

from driftgate.contract.baseline import serialise
from driftgate.contract.observation import Observation


def serialise_snapshot(observation: Observation) -> bytes:
    return serialise(observation.contract, transient=True)
