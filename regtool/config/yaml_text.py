"""YAML as people mean it: 1e-3 is a number, 010 is ten, `no` is a word, and a key may not repeat."""

import re
from dataclasses import dataclass, field
from typing import Any

import yaml

from regtool import limits
from regtool.config.keys import canonical
from regtool.exceptions import InputError

_TAG = "tag:yaml.org,2002:"
_SCALARS = {
    "null": r"~|null|Null|NULL|",
    "bool": r"true|True|TRUE|false|False|FALSE",
    "int": r"[-+]?[0-9][0-9_]{0,30}",
    "float": r"[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?",
    "merge": r"<<",
}
_RESOLVERS: dict[Any, Any] = {
    None: [(_TAG + kind, re.compile(f"(?:{pattern})$")) for kind, pattern in _SCALARS.items()]
}
# Under these keys 007 and 1.50 are names or cells of the user's data, and keep their spelling.
_VERBATIM = {"name", "path", "dev_path", "test_path", "sheet", "labels", "missing", "skip_rows"}
_DEPTH = 20


class _Loader(yaml.SafeLoader):
    yaml_implicit_resolvers = _RESOLVERS


class _Dumper(yaml.SafeDumper):
    def ignore_aliases(self, data: Any) -> bool:
        return True


for _tag, _pattern in _RESOLVERS[None]:  # quotes whatever either this reader or a stricter one would misread
    _Dumper.add_implicit_resolver(_tag, _pattern, None)
_Dumper.add_representer(list, lambda dumper, items: dumper.represent_sequence(_TAG + "seq", items, True))


@dataclass
class Document:
    """Parsed YAML that remembers the line of each dotted key."""

    source: str
    value: Any = None
    lines: dict[str, int] = field(default_factory=dict)
    _values: int = 0

    def where(self, key: str) -> str:
        while key and key not in self.lines:
            key = key.rpartition(".")[0]
        return f"{self.source}, line {self.lines[key]}" if key else self.source

    def build(self, node: yaml.Node, path: tuple[str, ...]) -> Any:
        self._count(node, len(path))
        if isinstance(node, yaml.MappingNode):
            entries = self._entries(node, path, depth=0)
            self.lines.update({".".join((*path, key)): line for key, (line, _) in entries.items()})
            return {key: self.build(child, (*path, key)) for key, (_, child) in entries.items()}
        if isinstance(node, yaml.SequenceNode):
            return [self.build(child, (*path, str(index))) for index, child in enumerate(node.value)]
        kind, text = node.tag.removeprefix(_TAG), node.value
        if kind == "null":
            return None
        if kind in ("str", "merge") or _VERBATIM.intersection(path):
            return text
        if not re.fullmatch(_SCALARS[kind], text):
            raise self._fault(node, f"{text!r} is not of the type that its tag names.\nRemove the tag.")
        return (
            text.lower() == "true" if kind == "bool" else int(text.replace("_", "")) if kind == "int" else float(text)
        )

    def _entries(self, node: yaml.Node, path: tuple[str, ...], depth: int) -> dict[str, tuple[int, yaml.Node]]:
        self._count(node, depth)
        if not isinstance(node, yaml.MappingNode):
            raise self._fault(node, "<< merges only blocks of settings.\nPoint it at one.")
        merged: dict[str, tuple[int, yaml.Node]] = {}
        own: dict[str, tuple[int, yaml.Node]] = {}
        for key_node, child in node.value:
            self._count(key_node, depth)
            if key_node.tag == _TAG + "merge":
                for block in child.value if isinstance(child, yaml.SequenceNode) else [child]:
                    merged = self._entries(block, path, depth + 1) | merged
                continue
            if not isinstance(key_node, yaml.ScalarNode):
                raise self._fault(key_node, "a key must be a plain word.\nPut it in quotes.")
            key = key_node.value if path[-1:] in (("labels",), ("types",), ("costs",)) else canonical(key_node.value)
            if key in own:
                twice = f"{'.'.join((*path, key))} is already set on line {own[key][0]}"
                raise self._fault(key_node, f"{twice}.\nJoin the two, or remove one.")
            own[key] = key_node.start_mark.line + 1, child
        return merged | own

    def _count(self, node: yaml.Node, depth: int) -> None:
        self._values += 1
        if self._values > limits.CONFIG_VALUES or depth > _DEPTH:
            most = f"{limits.CONFIG_VALUES:,} values or {_DEPTH} levels"
            raise self._fault(node, f"this grows to more than {most}.\nRemove the aliases that repeat it.")
        if node.tag.removeprefix(_TAG) not in (*_SCALARS, "str", "seq", "map"):
            raise self._fault(node, f"the tag {node.tag} is not allowed.\nWrite a plain value.")

    def _fault(self, node: yaml.Node, message: str) -> InputError:
        return InputError(f"{self.source}, line {node.start_mark.line + 1}: {message}")


def parse_yaml(text: str, source: str, path: tuple[str, ...] = ()) -> Document:
    document = Document(source)
    try:
        node = yaml.compose(text, _Loader)
    except yaml.MarkedYAMLError as fault:
        marks = [mark.line + 1 for mark in (fault.context_mark, fault.problem_mark) if mark]
        lines = " to ".join(map(str, sorted(set(marks))))
        raise InputError(f"{source}, line {lines}: not valid YAML: {fault.problem}.\n{_hint(fault)}") from None
    except yaml.YAMLError, RecursionError:
        raise InputError(f"{source} is not a YAML file.\nA config starts with a line such as data:") from None
    document.value = None if node is None else document.build(node, path)
    return document


def _hint(fault: yaml.MarkedYAMLError) -> str:
    if "'\\t'" in str(fault.problem):
        return "Indent with spaces: YAML allows no tabs."
    if "escape" in str(fault.problem) or "hexadecimal" in str(fault.problem):
        return "Put a Windows path in single quotes, or write it with /."
    return "Check the indentation, the brackets and the space after each colon; quote text that has : or # in it."


def to_yaml(value: Any) -> str:
    return yaml.dump(value, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=1_000_000)


def inline(value: Any) -> str:
    """One value on one line, as `--set` and a config take it."""
    if isinstance(value, float):
        return repr(value).removesuffix(".0")
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(inline, value))}]"
    if isinstance(value, dict):
        return "{" + ", ".join(f"{inline(key)}: {inline(item)}" for key, item in value.items()) + "}"
    style = '"' if isinstance(value, str) and not value.isprintable() else None
    return yaml.dump([value], Dumper=_Dumper, allow_unicode=True, width=1_000_000, default_style=style)[1:-2]
