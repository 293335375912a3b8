"""Writes config.md from the schema: python docs/make_config_page.py"""

from pathlib import Path

from regtool.config.json_schema import json_schema
from regtool.config.keys import all_keys, section_of
from regtool.config.yaml_text import inline

INTRODUCTION = """# Config

<!-- Generated from regtool/config/schema.py by docs/make_config_page.py. -->

Only `data` is required, and **a regularizer that is not written is off**. `regtool init` writes a strong recipe
out in full.

```yaml
data: {path: churn.csv, target: Churn}
regularization:
  lambda: 0.7
  keep_prob: [0.5, 0.8]
  early_stopping: {patience: 10}
```

- Paths start from the config's folder; in `--set` and in a Python dict, from the working directory.
- `1e-3` is a number, `010` is ten and `no` is a word. An unknown or repeated key is an error. `<<` merges work.
- `--set` and `sweep` take a dotted key or its last part. `noise` alone is the augmentation's. `keep_prob.1` and
  `hidden.1` are the first hidden layer's.
- For completion in an editor, run `regtool schema > regtool.json` and start the config with
  `# yaml-language-server: $schema=regtool.json`.
"""


def choices(section: str, name: str) -> str:
    schema = json_schema()
    own = (schema["$defs"][section] if section != "Config" else schema)["properties"][name]
    words = [word for form in own.get("anyOf", [own]) for word in form.get("enum", ())]
    return f" One of {', '.join(f'`{word}`' for word in words)}." if words else ""


def page() -> str:
    sections = {"": "Config"} | {key: own.__name__ for key, field in all_keys().items() if (own := section_of(field))}
    lines = [INTRODUCTION]
    for prefix, section in sections.items():
        about = all_keys()[prefix].description if prefix else None
        lines += [f"## {prefix or 'Top level'}\n", *([f"{about}\n"] if about else [])]
        lines += ["| Key | Default | Meaning |", "|---|---|---|"]
        for key, field in all_keys().items():
            parent, _, name = key.rpartition(".")
            if parent == prefix and key not in sections:
                default = "required" if field.is_required() else f"`{inline(field.default)}`"
                meaning = f"{field.description}{choices(section, name)}".replace("|", "\\|")
                lines.append(f"| `{name}` | {default} | {meaning} |")
        lines.append("")
    return "\n".join(lines)


if __name__ == "__main__":
    Path(__file__).with_name("config.md").write_text(page(), encoding="utf-8")
