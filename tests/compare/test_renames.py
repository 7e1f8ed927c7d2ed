"""Which renames are found, which are safe to automate, and the rewritten calls that come with them."""

import json

import pytest
from compare.inline import compare
from compare.test_schemas import INTEGER, NULL, STRING, any_of, array, changes, obj, pet, x

from driftgate.contract.model import Contract


def described(text, schema=STRING):
    return schema | {"description": text}


def examples(old, new):
    found = [change.migration.code_example for change in changes(old, new) if change.type == "breaking"]
    return [json.loads(example or "null") for example in found]


def tool_changes(old_name, old_text, new_name, new_text, **more_fields):
    old = {"name": old_name, "description": old_text, "inputSchema": obj(id=STRING)}
    new = {"name": new_name, "description": new_text, "inputSchema": obj(id=STRING, **more_fields)}
    return compare(Contract([old]), Contract([new]))


@pytest.mark.parametrize(
    ("old", "new", "is_automated"),
    [
        ({"pageId": STRING}, {"page_id": STRING}, True),
        ({"src": described("The file.")}, {"source": described("the file")}, True),
        ({"q": STRING}, {"query": STRING}, False),
        ({"pageId": STRING}, {"page_id": {"type": "integer"}}, False),
        ({"filters": obj(tag=STRING)}, {"where": obj(tag=STRING)}, False),
        ({"lock": STRING}, {"unlock": STRING}, False),
        ({"timeout": described("How long.")}, {"timeout_ms": described("How long. In milliseconds.")}, False),
    ],
)
def test_field_rename_is_automated_only_on_evidence(old, new, is_automated):
    (change,) = [found for found in changes(obj(**old), obj(**new)) if found.renamed_to]
    assert (change.rule, [change.renamed_to]) == ("field-renamed", list(new))
    assert change.migration.automated == is_automated
    assert (change.migration.code_example is not None) == is_automated


@pytest.mark.parametrize(("old", "new"), [("dry_run", "force"), ("start_date", "end_date"), ("user_id", "team_id")])
def test_a_shared_type_is_no_evidence_of_a_rename(old, new):
    found = changes(obj(**{old: STRING}), obj(**{new: STRING}))
    assert [change.rule for change in found] == ["field-removed", "optional-field-added"]


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        (obj(ink=STRING), obj(look=obj(ink=STRING)), "ink was moved to look.ink."),
        (obj(line_ink=STRING), obj(line=obj(ink=STRING)), "line_ink was moved to line.ink."),
        (obj(look=obj(ink=STRING, a=NULL)), obj(look=obj(a=NULL), ink=STRING), "look.ink was moved to ink."),
        (obj(a=obj(x=NULL, y=NULL), b=obj(z=NULL)), obj(a=obj(y=NULL), b=obj(x=NULL, z=NULL)), "a.x was moved to b.x."),
        (obj(look=obj(ink=STRING)), obj(ink=STRING), "look was removed. What it held moved to ink."),
        (obj(ink=STRING, look=obj(ink=STRING)), obj(look=obj(ink=STRING)), "ink was removed."),
        (obj(ink=STRING), obj(x=obj(ink=STRING), y=obj(ink=STRING)), "ink was removed."),
    ],
)
def test_a_field_that_moved_says_where_it_went(old, new, words):
    (removal,) = [change for change in changes(old, new) if change.type == "breaking"]
    assert (removal.rule, removal.description) == ("field-removed", f"The field {words}")


def test_description_that_several_fields_share_is_no_evidence():
    day = described("A day.")
    found = changes(obj(start=day, end=day), obj(start_on=day, end_on=day))
    assert [(change.renamed_to, change.migration.automated) for change in found] == [
        ("end_on", False),
        ("start_on", False),
    ]


def test_descriptions_break_a_tie_that_the_names_leave():
    old = obj(ref=described("The exact field to fill, from the page"))
    new = obj(handle=described("The exact node to fill, from the page, or a selector"), hint=described("The label"))
    assert [change.renamed_to for change in changes(old, new) if change.type == "breaking"] == ["handle"]


def test_rewritten_call_has_every_change_applied():
    old = obj("userList old", userList=array(obj("zipCode", zipCode=STRING)) | {"minItems": 1}, old=NULL)
    new = obj("user_list n", user_list=array(obj("zip_code", zip_code=STRING)) | {"minItems": 1}, n=INTEGER)
    offered = [example for example in examples(old, new) if example]
    assert offered == [{"user_list": [{"zip_code": "a"}], "n": 1}] * 2


def test_rewritten_call_leaves_other_variants_alone():
    old = x(any_of(pet("cat", pageId=STRING), pet("dog")))
    new = x(any_of(pet("cat", page_id=STRING), obj("kind n", kind={"const": "dog"}, n=INTEGER)))
    assert examples(old, new) == [{"x": {"kind": "dog", "n": 1}}, {"x": {"kind": "cat", "page_id": "a"}}]


def test_call_that_cannot_be_made_valid_is_left_out():
    assert examples(obj("pageId", pageId=STRING), obj("page_id", page_id=STRING | {"minLength": 3})) == [None, None]


def test_tool_rename_is_automated_only_on_evidence():
    assert tool_changes("find", "Find a user.", "search", "Find a user.")[0].migration.automated
    guess = tool_changes("get_user", "Get a user by id.", "delete_user", "Delete a user by id.")[0]
    assert (guess.rule, guess.migration.automated, guess.migration.code_example) == ("tool-renamed", False, None)


def test_tool_rename_is_not_automated_where_the_call_needs_more():
    old = {"name": "add_note", "description": "Add a note.", "inputSchema": obj(**dict.fromkeys("abcdef", STRING))}
    new = old | {"name": "add_notes", "inputSchema": obj("method", **dict.fromkeys([*"abcdef", "method"], STRING))}
    rename = next(change for change in compare(Contract(tools=[old]), Contract(tools=[new])) if change.renamed_to)
    assert (rename.migration.automated, rename.migration.code_example) == (False, None)


def test_tool_whose_name_only_changed_style_is_a_rename():
    assert tool_changes("getLogo", "The LOGO constant.", "get-logo", "Returns a picture.")[0].renamed_to == "get-logo"


def test_tool_that_grew_under_a_longer_name_is_a_rename():
    longer = "Run a script. This is unsafe, because it can do anything that the server can."
    assert tool_changes("run", "Run a script.", "run_unsafe", longer, file=STRING)[0].renamed_to == "run_unsafe"
    assert tool_changes("run", "Run a script.", "start", longer, file=STRING)[0].rule == "tool-removed"


@pytest.mark.parametrize("keyword", ["inputSchema", "outputSchema"])
@pytest.mark.parametrize(
    ("field", "was_deprecated"),
    [
        (STRING | {"deprecated": True}, True),
        (described("Deprecated. Use n."), True),
        (any_of(described("Deprecated.", INTEGER), STRING), True),
        (any_of({"const": "a", "deprecated": True}, {"const": "b"}), False),
        (described("Lists the deprecated runtimes."), False),
    ],
)
def test_removal_says_whether_it_was_announced(field, was_deprecated, keyword):
    (change,) = changes(obj(a=field), obj(), keyword)
    assert change.was_deprecated == was_deprecated


def test_only_the_old_schema_can_announce_a_rename():
    plain, deprecated = STRING, STRING | {"deprecated": True}
    assert changes(obj(a=deprecated), obj(b=plain))[0].was_deprecated
    assert not changes(obj(a=plain), obj(b=deprecated))[0].was_deprecated


def test_guessing_among_very_many_fields_ends_at_the_budget_of_steps():
    old, new = (obj(**{f"{letter}{index}": STRING for index in range(800)}) for letter in "ab")
    (change,) = changes(old, new)
    assert change.evidence == "undecided"
    assert "budget of steps" in change.description
