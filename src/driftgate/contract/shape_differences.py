"""Where the shapes of two results differ in a way that a caller could notice."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from driftgate.contract.calls import CallRecord
from driftgate.contract.shapes import ANY, CONTENT, PARTS, ResultShape, Shape, kind_of, kinds_of, merged

Steps = tuple[str, ...]


class Difference(NamedTuple):
    kind: Literal["gone", "emptied", "retyped", "gained", "null", "empty", "missing"]  # the last three: see `Filling`
    steps: Steps  # `CONTENT` or a part of the result, and then the keys below it
    before: str = ""  # the types, or the kind of block
    after: str = ""

    @property
    def is_loss(self) -> bool:
        return self.kind != "gained"


def is_as_it_may_have_been(record: CallRecord, seen: CallRecord) -> bool:
    """Whether the result reads as an error, and an older record that says "worked" may be of just that error."""
    if not record.may_be_an_error or record.shape is None or seen.live is None or seen.live.error_shape is None:
        return False
    return not any(difference.is_loss for difference in result_differences(record.shape, seen.live.error_shape))


def bears_out(record: CallRecord, seen: CallRecord) -> bool:
    """Whether the record is still true of what was seen. One failure is as good as another."""
    if record.outcome == "unstable":
        return True
    if record.shape is None or seen.shape is None:
        return record.shape is seen.shape
    return not result_differences(record.shape, seen.shape)


def has_lost(record: CallRecord, seen: CallRecord) -> bool:
    """Whether a call that worked no longer does, or its result lacks something that it had."""
    if record.shape is None or is_as_it_may_have_been(record, seen):
        return False
    if seen.shape is None:
        return True
    return any(difference.is_loss for difference in result_differences(record.shape, seen.shape))


def result_differences(old: ResultShape, new: ResultShape) -> list[Difference]:
    differences = list(_block_differences(old, new))
    # The JSON in a kind of block comes and goes with that block, which is one difference and not two.
    moved_kinds = {kind_of(difference.before or difference.after) for difference in differences}
    for name in PARTS:
        before, after = old.parts.get(name), new.parts.get(name)
        if name in moved_kinds and (before is None or after is None):
            continue
        if name in old.unsteady_parts and before is None:
            continue
        if name in old.unsteady_parts and after is not None:
            after = Shape(after.types)  # it was empty in one run, so only its type is known
        differences += _part_differences(name, before, after)
    return differences


def _block_differences(old: ResultShape, new: ResultShape) -> Iterator[Difference]:
    # A block that named no MIME type promised none.
    still_there = new.blocks | kinds_of(new.blocks)
    gone = sorted(old.blocks - still_there)
    for block in gone:
        yield Difference("gone", (CONTENT,), before=block)
    replaced_kinds = kinds_of(gone)
    for block in sorted(new.blocks - old.blocks - old.unsteady_blocks):
        has_any_type = kind_of(block) in old.blocks and kind_of(block) in kinds_of(old.unsteady_blocks)
        if kind_of(block) not in replaced_kinds and not has_any_type:
            yield Difference("gained", (CONTENT,), after=block)


def _part_differences(name: str, old: Shape | None, new: Shape | None) -> Iterator[Difference]:
    steps = (name,)
    if old is None and new is not None:
        yield Difference("gained", steps, after=_types(new))
    elif old is not None and new is None:
        yield Difference("gone", steps, before=_types(old))
    if old is None or new is None:
        return

    if old.types - new.types:
        yield Difference("retyped", steps, _types(old), _types(new))
    elif new.is_empty and not old.is_empty:
        yield Difference("emptied", steps, before=_types(old))
    elif old.is_empty and not new.is_empty:
        yield Difference("gained", steps, after=_types(new))
    else:
        yield from _inner_differences(old, new, steps)


def _differences(old: Shape, new: Shape, steps: Steps) -> Iterator[Difference]:
    if old.types and new.types - old.types:
        yield Difference("retyped", steps, _types(old), _types(new))
    yield from _inner_differences(old, new, steps)


def _inner_differences(old: Shape, new: Shape, steps: Steps) -> Iterator[Difference]:
    if old.items is not None and new.items is not None:
        yield from _differences(old.items, new.items, (*steps, ANY))
    if not (old.is_filled_object and new.is_filled_object):
        return

    for name, member in sorted(old.fields.items()):
        if name in new.fields:
            yield from _differences(member, new.fields[name], (*steps, name))
        elif name not in old.optional:
            yield Difference("gone", (*steps, name), before=_types(member))
    yield from _other_key_differences(old, new, steps)


def _other_key_differences(old: Shape, new: Shape, steps: Steps) -> Iterator[Difference]:
    others = {name: member for name, member in sorted(new.fields.items()) if name not in old.fields}
    if old.values is None:
        for name, member in others.items():
            # Just as a field of only some items may be absent, it may have been absent by chance before.
            if name not in new.optional:
                yield Difference("gained", (*steps, name), after=_types(member))
        return

    values = list(others.values())
    if old.fields:
        # Beside fields, a new key may be a new field. Only one that holds what the data keys held is one of those.
        values = [member for member in values if member.types & old.values.types]
    if new.values is not None:
        values.append(new.values)
    if values:
        yield from _differences(old.values, merged(values), (*steps, ANY))


def _types(shape: Shape) -> str:
    return " or ".join(sorted(shape.types))
