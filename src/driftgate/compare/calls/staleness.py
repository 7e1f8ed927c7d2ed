"""Whether the calls in a change's baseline are true of its server, and promise as much as they should."""

from collections.abc import Sequence

from driftgate.contract.calls import CallRecord, by_key, calls_of, is_same_list
from driftgate.contract.masking import mask
from driftgate.contract.model import Contract
from driftgate.contract.observation import Observation
from driftgate.contract.shape_differences import bears_out, is_as_it_may_have_been
from driftgate.contract.shapes import ResultShape, Shape


def are_calls_stale(proposed: Contract, live: Observation, base: Contract | None, ignored: Sequence[str] = ()) -> bool:
    """`proposed` is the baseline as the change has it, and `base` the one that `live` was planned from."""
    if not is_same_list(calls_of(proposed.calls), calls_of(live.contract.calls)):
        return True
    if live.skipped_calls:
        return False

    on_base = by_key(mask(base or Contract(), ignored).calls)
    fresh = by_key(mask(live.contract, ignored).calls)
    replayed = by_key(mask(Contract(calls=live.replayed), ignored).calls)
    for key, record in by_key(mask(proposed, ignored).calls).items():
        if record == on_base.get(key):
            continue  # what differs from the base's record is a finding, and the policy weighs it
        if record.may_be_an_error and key in on_base and not on_base[key].may_be_an_error:
            return True  # it would let an error as content through, and the base's record does not
        if is_as_it_may_have_been(record, fresh[key]):
            continue
        if fresh[key].outcome != "unstable" and not bears_out(record, fresh[key]):
            return True
        # A new call may well be unstable on its author's machine and steady on this one. It weakens nothing.
        if key in on_base and _is_weaker(record, fresh[key]) and _is_weaker(record, replayed.get(key, fresh[key])):
            return True
    return False


def _is_weaker(record: CallRecord, seen: CallRecord) -> bool:
    """Whether a later check against the record would let through a loss of something that was seen."""
    if seen.shape is None:
        return False
    if record.shape is None:
        return True
    return _promises_less(record.shape, seen.shape)


def _promises_less(record: ResultShape, seen: ResultShape) -> bool:
    if not seen.blocks <= record.blocks:
        return True
    for name, shape in seen.parts.items():
        if name in record.unsteady_parts or _is_vaguer(record.parts.get(name), shape):
            return True
    return False


def _is_vaguer(record: Shape | None, seen: Shape | None) -> bool:
    if seen is None or not seen.types:
        return False
    if record is None or record.types != seen.types:
        return True
    if not seen.required <= record.required:
        return True
    if _is_vaguer(record.items, seen.items) or _is_vaguer(record.values, seen.values):
        return True
    return any(_is_vaguer(record.fields.get(name), member) for name, member in seen.fields.items())
