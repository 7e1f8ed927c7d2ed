import pytest

from driftgate import sizes
from driftgate.errors import EvolutionError
from driftgate.files.documents import parse_json, parse_yaml


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"])
@pytest.mark.parametrize("mark", ["", "\ufeff", "\ufeff\ufeff"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_files_read_the_same_however_they_were_saved(encoding, mark, line_end):
    def saved(text):
        return (mark + text.replace("\n", line_end)).encode(encoding)

    assert parse_json(saved('{\n"a": "é😀"\n}\n'), "f") == {"a": "é😀"}
    assert parse_yaml(saved("a: |\n  é\n  😀\n"), "f") == {"a": "é\n😀\n"}


@pytest.mark.parametrize("parse", [parse_json, parse_yaml])
@pytest.mark.parametrize(
    ("data", "words"),
    [
        (b"", "is empty"),
        (b"\xef\xbb\xbf \n", "is empty"),
        (b"{\n<<<<<<< HEAD\n=======\n>>>>>>> b\n}", "merge conflict marker at line 2"),
        (b"version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 1\n", "Git LFS pointer"),
        (b'{"a": {"b": 1},\n"b": ["a", {"b": 2}],\n"\\u0061": 2}', "the duplicate key a"),
        (b'[\n"\xe9"]', "not valid UTF-8 text at line 2"),
        (b"[" * 200 + b"]" * 200, "180 levels"),
        (b"[" * 100_000, "180 levels"),
        (b'{"a": 1,\n"b" 2}', "line 2"),
    ],
    ids=lambda value: value[:20],
)
def test_faults_of_both_formats_name_the_cause(parse, data, words):
    with pytest.raises(EvolutionError) as caught:
        parse(data, "the-file")
    assert words in caught.value.message
    assert caught.value.message.startswith("the-file")
    assert caught.value.suggestion


@pytest.mark.parametrize(
    ("parse", "text", "words"),
    [
        (parse_json, '["NaN",\nNaN]', "has NaN"),
        (parse_json, "[-Infinity]", "-Infinity"),
        (parse_json, "[1.5,\n\n1e999]", "has 1e999"),
        (parse_json, "9" * 5000, "1,000 digits"),
        (parse_json, '{"a": [', "line 1, column 8: Expecting value"),
        (parse_json, "[1,\n]", "trailing comma"),
        (parse_json, "// tools\n[]", "no comments"),
        (parse_json, "```json\n[]\n```", "line 1, column 1"),
        (parse_yaml, "# only a comment", "is empty"),
        (parse_yaml, "a: 1\n---\nb: 2", "line 2, a second document"),
        (parse_yaml, "a:\n\t- b", "line 2"),
        (parse_yaml, "ignore: [*_debug]", "no earlier anchor"),
        (parse_yaml, "a: &a [*a]", "no earlier anchor"),
        (parse_yaml, "a: !!python/name:os.system", "unsupported tag"),
        (parse_yaml, "[a]: b", "key that is not text"),
        (parse_yaml, "<<: a", "merge"),
        (parse_yaml, "a: 1\nb: \x01", "line 2: a control character"),
        (parse_yaml, 'a: "\\UFFFFFFFF"', "escape"),
        (parse_yaml, "a: &a x\nb: [" + "*a, " * 1001 + "]", "1,000 aliases"),
        (parse_yaml, "0: &0 x\n" + "".join(f"{n + 1}: &{n + 1} [{f'*{n}, ' * 9}]\n" for n in range(9)), "expanded"),
        (parse_yaml, "0: &0 x\n" + "".join(f"{n + 1}: &{n + 1} [*{n}]\n" for n in range(200)), "180 levels"),
        (parse_yaml, "#" * (sizes.MAX_YAML_BYTES + 1), "limit of 1 MB"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else value.__name__,
)
def test_faults_of_one_format_name_the_cause(parse, text, words):
    with pytest.raises(EvolutionError, match=words):
        parse(text.encode(), "f")


def test_nesting_up_to_the_limit_is_read():
    data = b"[" * sizes.MAX_NESTING + b"]" * sizes.MAX_NESTING
    assert parse_json(data, "f") == parse_yaml(data, "f")


def test_yaml_scalars_stay_as_typed():
    typed = ["1.10", "yes", "007", "12e45678", "2025-11-25", "0x1F", "1:30", "="]
    assert parse_yaml(("- " + "\n- ".join(typed)).encode(), "f") == typed
    nulls = b"{a: null, b: ~, c: , d: 'null', e: '', f: !!str null, null: x, on: y}"
    assert parse_yaml(nulls, "f") == dict.fromkeys("abc") | {"d": "null", "e": "", "f": "null", "null": "x", "on": "y"}


def test_yaml_merges_prefer_own_keys_and_then_earlier_mappings():
    text = b"---\na: &a {x: 1, y: 1}\nb: &b {y: 2, z: 2}\nc: {x: 3, <<: [*a, *b]}\n---\n"
    assert parse_yaml(text, "f")["c"] == {"x": "3", "y": "1", "z": "2"}
