"""Which calls one tool, prompt or resource gets: the required fields, each field alone, and all of them."""

import re
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain, islice
from typing import Any

from driftgate.contract.generated import MANY_FIELDS, Call, CallPlan, Contrast, Target
from driftgate.contract.items import object_at
from driftgate.contract.model import Contract, Item
from driftgate.observe.generated.sampler import Form, Place, Sampler, forms_of, read_input
from driftgate.observe.generated.words import Style, Subject, examples_in, usual_extension, words_of
from driftgate.schema.budget import OutOfBudget
from driftgate.schema.node import Node, conjuncts, reachable
from driftgate.schema.solver.answers import gather, gather_names
from driftgate.schema.values import identity

CALLS_PER_TARGET = 100
_MEMBERS_OF_AN_ENUM = 8
_EXAMPLES = 3
_DESCRIPTION_CHARACTERS = 5_000
_DEEPEST_FIELD = 5
_TEMPLATE_VARIABLE = re.compile(r"\{([+#./;?&]?)([^{}]*)\}")

_READING = frozenset({"get", "list", "search", "find", "read", "describe", "show", "count"})
_CREATING = frozenset({"create", "add", "new", "write", "save", "insert", "store", "open", "start", "init", "register"})
_REMOVING = frozenset({"delete", "remove", "clear", "reset", "drop", "close", "stop", "destroy", "purge", "shutdown"})
_WRITING = _CREATING | _REMOVING | {"update", "replace", "send", "set", "edit", "move"}


@dataclass(frozen=True)
class Offer:
    """Something that both servers offer."""

    target: Target
    definitions: tuple[Item, Item]
    extension: str  # of the files that the server is about

    @property
    def schemas(self) -> list[Any]:
        """One, where the two are the same."""
        old, new = (_input_schema(self.target, definition) for definition in self.definitions)
        return [old] if old == new else [old, new]

    @property
    def creates(self) -> bool:
        return self.target.surface == "tools" and not _CREATING.isdisjoint(words_of(self.target.name))

    @property
    def removes(self) -> bool:
        return self.target.surface == "tools" and not _REMOVING.isdisjoint(words_of(self.target.name))


def shared_offers(old: Contract, new: Contract) -> list[Offer]:
    """Tools that create come first, so that the others find something, and those that remove come last."""
    extension = usual_extension([f"{tool['name']} {tool.get('description')}" for tool in old.tools or ()])
    offers = []
    for surface, key, before, after in (
        ("tools", "name", old.tools, new.tools),
        ("prompts", "name", old.prompts, new.prompts),
        ("resources", "uri", old.resources, new.resources),
        ("resourceTemplates", "uriTemplate", old.resource_templates, new.resource_templates),
    ):
        old_items, new_items = ({item[key]: item for item in items or ()} for items in (before, after))
        for name in sorted(old_items.keys() & new_items.keys()):
            offers.append(Offer(Target(surface, name), (old_items[name], new_items[name]), extension))  # type: ignore[arg-type]
    return sorted(offers, key=_turn)


def only_reads(tool: Item) -> bool:
    """By the tool's hints, or by its name where it gives none."""
    hints = object_at(tool, "annotations")
    if "readOnlyHint" in hints:
        return hints["readOnlyHint"] is True
    words = words_of(tool["name"])
    # The verb may follow a prefix, as in `jira_get_issue`. At the end it is none, as in `mark_read`.
    is_reading = not _READING.isdisjoint(words[: 2 if len(words) > 2 else 1]) and _WRITING.isdisjoint(words)
    return is_reading and hints.get("destructiveHint") is not True


def plan_calls(
    offer: Offer, given: Mapping[str, Any], style: Style = "usual", also: Sequence[str] = ()
) -> CallPlan | None:
    """`None` if no arguments fit both schemas. `also` names optional fields that every call is to have."""
    old = offer.definitions[0]
    description = old.get("description")
    sampler = Sampler(
        Subject(offer.target.name, str(description or "")[:_DESCRIPTION_CHARACTERS], style, offer.extension), given
    )
    try:
        planner = _Planner(offer.target, sampler, tuple(map(read_input, offer.schemas)), also)
        plan = planner.plan()
    except (OutOfBudget, RecursionError):
        return None
    return plan and replace(plan, only_reads=offer.target.surface != "tools" or only_reads(old))


def expanded(template: str, arguments: Mapping[str, Any]) -> str:
    """The URI that a resource template gives for these values. Optional parts, such as a query, are left out."""

    def value(variable: re.Match[str]) -> str:
        operator, names = variable.groups()
        values = [str(arguments.get(name, "")).replace(" ", "%20") for name in _names_in(names)]
        return {"": "", "+": "", "/": "/", ".": "."}[operator] + ",".join(values) if operator in "+/." else ""

    return _TEMPLATE_VARIABLE.sub(value, template)


def _names_in(variables: str) -> list[str]:
    return [name.rstrip("*").partition(":")[0] for name in variables.split(",")]


def _turn(offer: Offer) -> tuple[int, ...]:
    """A tool that needs little, as `create_workbook` does beside `create_chart`, tends to make what others need."""
    if not offer.creates or offer.removes:
        return (1 + offer.removes,)
    required = object_at(offer.definitions[0], "inputSchema").get("required")
    return 0, "add" in words_of(offer.target.name), len(required) if isinstance(required, list) else 0


def _input_schema(target: Target, definition: Item) -> Any:
    if target.surface == "tools":
        return definition.get("inputSchema")
    fields, required = {}, []
    if target.surface == "resourceTemplates":
        for operator, names in _TEMPLATE_VARIABLE.findall(target.name):
            required += _names_in(names) if operator in "+/." else []
        fields = {name: {"type": "string"} for name in required}
    if target.surface == "prompts" and isinstance(definition.get("arguments"), list):
        for argument in map(object_at, definition["arguments"]):
            if isinstance(name := argument.get("name"), str):
                fields[name] = {"type": "string", "description": str(argument.get("description", ""))}
                required += [name] if argument.get("required") is True else []
    return {"type": "object", "properties": fields, "required": required}


@dataclass(frozen=True)
class _Field:
    """A field of the arguments, at any depth."""

    label: str  # such as `filter.tags[].name`
    place: Place
    with_value: Callable[[Any], Item]  # the whole arguments, with this value in the field
    without: Item | None  # the whole arguments without it, where it is optional
    present: tuple[Any, ...] = ()  # the value that a required field has already


class _Planner:
    def __init__(self, target: Target, sampler: Sampler, roots: tuple[Node, ...], also: Sequence[str]) -> None:
        self._target = target
        self._sampler = sampler
        self._root = Place(roots)
        self._also = also
        # A field that only one side declares is the listing's business.
        declared = [set(gather_names(reachable(root), "properties")) for root in roots]
        self._shared = set.intersection(*declared)
        self._calls: dict[Any, Call] = {}
        self._variations: list[Call] = []
        self._controls: list[Call] = []
        self._contrasts: list[Contrast] = []

    def plan(self) -> CallPlan | None:
        found = self._sampler.first(self._root)
        if found is None:
            return None
        form = self._form_of(self._root, found.value)
        arguments = self._with_fields(form, found.value, self._also)
        first = self._calls[identity(arguments)] = Call(self._target, arguments)

        waiting = deque(self._fields_of(form, arguments, "", lambda value: value))
        try:
            while waiting and len(self._variations) < CALLS_PER_TARGET:
                waiting += self._vary(waiting[0])
                waiting.popleft()
            self._combine(form, arguments)
        except OutOfBudget:
            pass  # The calls so far stand, and the fields that still wait are named.
        left_out = tuple(dict.fromkeys(re.split(r"[.\[]", field.label)[0] for field in waiting))
        return CallPlan(first, tuple(self._variations), tuple(self._controls), tuple(self._contrasts), left_out)

    def _form_of(self, place: Place, value: Any) -> Form:
        fitting = (form for form in forms_of(place) if self._sampler.fits(Place(tuple(form.parts)), value))
        return next(fitting, Form(place, conjuncts(place.nodes)))

    def _with_fields(self, form: Form, members: Item, names: Sequence[str]) -> Item:
        """The object with as many of these fields as the schemas allow together."""
        for name in names:
            if name not in members and (values := self._alone(form.member(name), is_optional=True)):
                wider = members | {name: values[0]}
                members = wider if self._sampler.fits(form.place, wider) else members
        return members

    def _fields_of(self, form: Form, members: Item, prefix: str, whole: Callable[[Any], Item]) -> Iterator[_Field]:
        for name in form.fields:
            if name not in self._shared or form.place.depth >= _DEEPEST_FIELD:
                continue

            def with_value(value: Any, name: str = name) -> Item:
                return whole(members | {name: value})

            if name in members:
                yield _Field(prefix + name, form.member(name), with_value, None, (members[name],))
            else:
                yield _Field(prefix + name, form.member(name), with_value, whole(members))

    def _alone(self, place: Place, *, is_optional: bool) -> list[Any]:
        """The values that deserve a call of their own, and then one more to contrast them with."""
        forms = forms_of(place)
        if not forms:
            return []
        count = 1
        if gather(forms[0].parts, "enum") or forms[0].kind == "boolean":
            count = _MEMBERS_OF_AN_ENUM
        elif forms[0].kind == "string":
            count = min(max(len(examples_in(str(forms[0].note("description")))), 1), _EXAMPLES)
        values = list(islice(self._sampler.values(place), count + 1))
        # A default, or a switch that is off, is what the call without the field has.
        idle = forms[0].note("default") or False
        return sorted(values, key=lambda value: is_optional and identity(value) == identity(idle))

    def _vary(self, field: _Field) -> list[_Field]:
        """Plan the calls about one field, and return the fields inside it."""
        forms = forms_of(field.place)
        values = [*field.present, *self._alone(field.place, is_optional=field.without is not None)]
        if not forms or not values:
            return []
        is_choice = bool(gather(forms[0].parts, "enum")) or forms[0].kind == "boolean"
        spare = [] if is_choice or len(values) == 1 else [values.pop()]
        others = [value for form in forms[1:] for value in islice(self._sampler.of_form(form), 1)]
        pairs = self._calls_with(field, [*values, *others], self._variations)
        pairs += self._calls_with(field, spare, self._controls)
        pairs += self._calls_with(field, list(self._sampler.bounds(forms[0])), self._variations)

        without = None if field.without is None else self._call(field.without, field.label, self._controls)
        distinct = tuple({call.key: (value, call) for value, call in pairs}.values())
        default = forms[0].note("default")
        self._contrasts.append(Contrast(field.label, without, distinct, default, "choices" if is_choice else "values"))

        one_of_each_form = [values[0], *others]
        return list(chain.from_iterable(self._inside(field, value) for value in one_of_each_form))

    def _inside(self, field: _Field, value: Any) -> Iterator[_Field]:
        form = self._form_of(field.place, value)
        if isinstance(value, dict):
            yield from self._fields_of(form, value, f"{field.label}.", field.with_value)
        if not isinstance(value, list) or not value:
            return
        self._vary_length(field, form, value[0])
        item_forms = forms_of(form.item)
        if len(item_forms) > 1 or (item_forms and gather(item_forms[0].parts, "enum")) or isinstance(value[0], dict):
            yield _Field(
                f"{field.label}[]", form.item, lambda item: field.with_value([item, *value[1:]]), None, (value[0],)
            )

    def _vary_length(self, field: _Field, form: Form, first: Any) -> None:
        second = self._another(form.item, first)
        both = self._calls_with(field, [[first, second]], self._variations) if second != first else []
        if both and len(each := self._calls_with(field, [[first], [second]], self._controls)) == 2:
            self._contrasts.append(Contrast(field.label, None, (*both, *each), style="items"))

    def _another(self, place: Place, value: Any) -> Any:
        """A value like this one that differs in every part, as far as the schema allows."""
        form = self._form_of(place, value)
        if isinstance(value, dict) and value:
            return {name: self._another(form.member(name), member) for name, member in value.items()}
        return next((other for other in self._sampler.of_form(form) if identity(other) != identity(value)), value)

    def _combine(self, form: Form, arguments: Item) -> None:
        optional = [name for name in form.fields if name in self._shared and name not in arguments]
        # Models often send null for what they do not need.
        nulls = {name: None for name in optional if self._sampler.fits(form.member(name), None)}
        if self._target.surface == "tools":
            self._call(arguments | nulls, MANY_FIELDS, self._variations)
        everything = self._with_fields(form, arguments, optional)
        full = self._call(everything, MANY_FIELDS, self._variations)
        if full is None or full.varies != MANY_FIELDS:
            return
        # Some fields act only beside another, as an order does beside a sort key.
        for name in islice((name for name in optional if name in everything), CALLS_PER_TARGET // 2):
            fewer = {key: value for key, value in everything.items() if key != name}
            if without := self._call(fewer, MANY_FIELDS, self._controls):
                self._contrasts.append(Contrast(name, without, ((everything[name], full),)))

    def _calls_with(self, field: _Field, values: list[Any], kept: list[Call]) -> list[tuple[Any, Call]]:
        calls = ((value, self._call(field.with_value(value), field.label, kept)) for value in values)
        return [(value, call) for value, call in calls if call is not None]

    def _call(self, arguments: Item, varies: str, kept: list[Call]) -> Call | None:
        """The one call with these arguments, if they fit. A new one joins `kept`."""
        key = identity(arguments)
        if key not in self._calls:
            if not self._sampler.fits(self._root, arguments):
                return None
            self._calls[key] = Call(self._target, arguments, varies)
            kept.append(self._calls[key])
        elif kept is self._variations and self._calls[key] in self._controls:
            self._controls.remove(self._calls[key])
            kept.append(self._calls[key])
        return self._calls[key]
