"""Holding a result to its call's `expect`: text that it must contain, or a part of its JSON."""

from typing import Any

from driftgate.contract.model import Item
from driftgate.observe.calls.results import json_of, json_values, resource_texts_of, texts_of
from driftgate.text import Sentence, literal, say


def missed_expectation(expected: Any, result: Item) -> Sentence | None:
    """What the result lacks, if anything. It quotes the expectation, and never a value of the result."""
    texts = [*texts_of(result), *resource_texts_of(result)]
    if isinstance(expected, str):
        if any(expected in text for text in texts or [literal(result.get("structuredContent"), limit=10**9)]):
            return None
        return say("its text does not contain {}", literal(expected))

    documents = [*json_of(result), *json_values(resource_texts_of(result))]
    if isinstance(expected, list) and (documents or not texts):
        # Python's frameworks give each item of a list a block of its own.
        documents.append(json_values(texts))
    if not documents:
        return say("it holds no JSON")
    misses = [_first_miss(expected, document, ()) for document in documents]
    if None in misses:
        return None
    path, value = max(filter(None, misses), key=lambda miss: len(miss[0]))
    if not path:
        return say("its JSON does not have {}", literal(value))
    return say("its {} does not match {}", ".".join(path), literal(value))


def _first_miss(expected: Any, actual: Any, path: tuple[str, ...]) -> tuple[tuple[str, ...], Any] | None:
    """The place of the first expected value that is not there, and that value."""
    if expected and isinstance(expected, dict) and isinstance(actual, dict):
        for key, member in expected.items():
            if key not in actual:
                return (*path, key), member
            if miss := _first_miss(member, actual[key], (*path, key)):
                return miss
        return None
    if expected and isinstance(expected, list) and isinstance(actual, list):
        for item in expected:
            if all(_first_miss(item, candidate, path) for candidate in actual):
                return path, [item]
        return None
    # Python takes `true` for 1.
    if expected == actual and isinstance(expected, bool) == isinstance(actual, bool):
        return None
    return path, expected
