"""Read users' YAML into typed records.

Scalars are read as text and converted by the record's types, so that a class called `no` or `007`
stays what its author wrote.
"""

import re
from collections.abc import Hashable, Iterator
from pathlib import Path
from typing import Any, ClassVar

import msgspec
import msgspec.inspect
import yaml

from earbench.loaders.errors import InputError, quoted, refuse, suggestion
from earbench.loaders.files import read_text

MAX_BYTES = 2**20
MAX_DEPTH = 32
MAX_NODES = 100_000

_HARMLESS_TAGS = (None, "tag:yaml.org,2002:null", "tag:yaml.org,2002:str")


class _TextLoader(yaml.CSafeLoader):
    yaml_implicit_resolvers: ClassVar[dict[Any, Any]] = {}  # type: ignore[misc]

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Hashable, Any]:
        seen = set()
        for key, _ in node.value:
            if isinstance(key, yaml.ScalarNode):
                if key.value in seen:
                    problem = f"the key {quoted(key.value)} appears twice"
                    raise yaml.MarkedYAMLError(problem=problem, problem_mark=key.start_mark)
                seen.add(key.value)
        return super().construct_mapping(node, deep)


_TextLoader.add_implicit_resolver("tag:yaml.org,2002:null", re.compile("^(~|null|)$"), [*"~n", ""])
_TextLoader.add_implicit_resolver("tag:yaml.org,2002:merge", re.compile("^<<$"), ["<"])


def read_document(path: Path) -> dict[str, Any]:
    """The mapping in a YAML file."""
    text = read_text(path, MAX_BYTES)
    try:
        _check_size(text)
        document = yaml.load(text, _TextLoader)
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        hint = " Indent with spaces, not tabs." if re.search(r"(?m)^ *\t", text) else ""
        raise InputError(f"{path}{line}: cannot read the YAML: {error.problem}.{hint}") from None
    except yaml.YAMLError as error:
        raise InputError(f"{path}: cannot read the YAML: {error}") from None
    if not isinstance(document, dict):
        raise InputError(f"{path}: expected lines of the form 'key: value'.")
    return document


def to_record[Record](document: dict[str, Any], kind: type[Record], source: object) -> Record:
    """Convert a mapping to the record `kind`, naming `source` and the key in any refusal."""
    problems: list[str] = []
    shaped = _shape(document, msgspec.inspect.type_info(kind), "", problems)
    refuse([f"{source}: {problem}" for problem in problems])
    try:
        return msgspec.convert(shaped, kind, strict=False)
    except msgspec.ValidationError as error:
        cause, _, key = str(error).partition(" - at `$.")
        for theirs, ours in (("str", "text"), ("array", "a list"), ("object", "a mapping")):
            cause = re.sub(rf"`{theirs}( \| null)?`", ours, cause)
        where = f"'{key.rstrip('`')}': " if key else ""
        raise InputError(f"{source}: {where}{cause}.") from None


def _check_size(text: str) -> None:
    """Bound depth and alias expansion from the parser's events, before anything is built."""
    nodes = 0
    open_nodes: list[tuple[str | None, int]] = []
    anchored: dict[str | None, int] = {}
    for event in yaml.parse(text, _TextLoader):
        problem = None
        if isinstance(event, yaml.CollectionEndEvent):
            anchor, start = open_nodes.pop()
            anchored[anchor] = nodes - start
        elif isinstance(event, yaml.AliasEvent):
            inside_itself = any(anchor == event.anchor for anchor, _ in open_nodes)
            nodes += MAX_NODES if inside_itself else anchored.get(event.anchor, 1)
        elif isinstance(event, yaml.CollectionStartEvent | yaml.ScalarEvent):
            if event.tag not in _HARMLESS_TAGS:
                problem = f"tags such as {quoted(event.tag)} are not allowed"
            if isinstance(event, yaml.CollectionStartEvent):
                open_nodes.append((event.anchor, nodes))
            nodes += 1
        if len(open_nodes) > MAX_DEPTH:
            problem = f"it nests deeper than the limit of {MAX_DEPTH} levels"
        if nodes > MAX_NODES:
            problem = f"with its aliases expanded it is over the limit of {MAX_NODES:,} values"
        if problem:
            mark: Any = event.start_mark
            raise yaml.MarkedYAMLError(problem=problem, problem_mark=mark)


def _shape(value: Any, kind: msgspec.inspect.Type, at: str, problems: list[str]) -> Any:
    """Expand the shorthand that people type, and collect unknown and missing keys."""
    if isinstance(kind, msgspec.inspect.UnionType) and kind.includes_none and value is not None:
        kind = kind.types[0]
    if isinstance(kind, msgspec.inspect.LiteralType) and value not in kind.values:
        choices = suggestion(str(value), map(str, kind.values))
        problems.append(f"'{at[:-1]}': {quoted(value)} is not allowed. {choices}")
    if isinstance(kind, msgspec.inspect.BoolType) and isinstance(value, str):
        return {"yes": True, "no": False}.get(value.casefold(), value)
    if isinstance(kind, msgspec.inspect.VarTupleType | msgspec.inspect.ListType):
        items = value if isinstance(value, list | tuple) else [value]
        return [_shape(item, kind.item_type, at, problems) for item in items]
    if isinstance(kind, msgspec.inspect.DictType):
        if isinstance(value, list) and all(isinstance(item, str) for item in value):
            value = dict.fromkeys(value)
        if isinstance(value, dict):
            return {
                key: _shape(item, kind.value_type, f"{at}{key}.", problems)
                for key, item in value.items()
            }
    if isinstance(kind, msgspec.inspect.StructType) and isinstance(value, dict | None):
        return dict(_shape_fields(value or {}, kind, at, problems))
    return value


def _shape_fields(
    value: dict[Any, Any], kind: msgspec.inspect.StructType, at: str, problems: list[str]
) -> Iterator[tuple[str, Any]]:
    fields = {field.encode_name: field for field in kind.fields}
    for key, item in value.items():
        if key not in fields:
            problems.append(f"unknown key {quoted(f'{at}{key}')}. {suggestion(str(key), fields)}")
        elif item is not None:
            yield key, _shape(item, fields[key].type, f"{at}{key}.", problems)
    for name, field in fields.items():
        if field.required and value.get(name) is None:
            problems.append(f"the key '{at}{name}' is missing.")
