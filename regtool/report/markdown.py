"""report.md."""

import re
from collections.abc import Iterable, Iterator, Sequence

from regtool.diagnosis.checks import Check
from regtool.diagnosis.diagnose import Diagnosis
from regtool.feedback import printable
from regtool.report import ladder, outline
from regtool.report.overview import Overview

# An underscore inside a word is plain in Markdown; :// and www. would become links.
_MARKUP = re.compile(r"[\\`*\[\]<>|&~$#!]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\.|@")


def diagnosis_text(diagnosis: Diagnosis, title: str) -> str:
    blocks = [f"# {_escaped(title)}", _escaped(outline.subject(diagnosis))]
    blocks += [
        *(_check(check) for check in diagnosis.checks if check.undermines),
        f"**{_escaped(diagnosis.headline)}**",
    ]
    if rungs := ladder.rungs(diagnosis):
        columns = ["", diagnosis.evidence.data.measure.name, "95% interval", "gap", "size", "verdict"]
        rows = ([r.name, r.error, r.interval, r.gap or r.remark, r.size, r.verdict] for r in rungs)
        if diagnosis.evidence.data.measure.regression:
            columns.insert(3, "of the variance")
            rows = ([*row[:3], rung.share, *row[3:]] for row, rung in zip(list(rows), rungs, strict=True))
        blocks.append(_table(columns, rows))
    if gains := outline.gains(diagnosis):
        blocks.append(_table(["", "would win"], ([gain.name, gain.text] for gain in gains)))
    blocks += map(_escaped, (outline.other_models(diagnosis), *diagnosis.notes))
    blocks += [_check(check) for check in diagnosis.checks if not check.undermines]
    blocks += ["## Next"] if (steps := outline.next_steps(diagnosis)) else []
    for remedy in steps:
        blocks += [f"- {_escaped(outline.step_text(remedy))}", *_code(remedy.command, indent="  ")]
    for heading, sentences in outline.error_sections(diagnosis).items():
        blocks += [f"## {heading}", *(f"- {_escaped(sentence)}" for sentence in sentences)]
    if probed := outline.probed(diagnosis):
        measured = ([own.name, own.text, "helps" * own.stands_out] for own in probed)
        blocks += ["## Remedies, as measured", _table(["remedy", "gain on dev", ""], measured)]
    return "\n\n".join(filter(None, blocks)) + "\n"


def overview_text(overview: Overview) -> str:
    blocks = [
        f"# {_escaped(overview.headline)}",
        _table(overview.columns, overview.rows),
        *map(_escaped, overview.notes),
    ]
    for purpose, command in overview.commands.items():
        blocks += [f"{purpose}:", *_code(command, indent="")]
    return "\n\n".join(blocks) + "\n"


def _escaped(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", printable(" ".join(text.split())))


def _check(check: Check) -> str:
    return f"> **{check.code}**: {_escaped(check.message)} {_escaped(check.fix)}"


def _code(command: str | None, indent: str) -> Iterator[str]:
    if command:
        fence = "`" * max(3, *(len(run) + 1 for run in re.findall("`*", command)))
        yield "\n".join(indent + line for line in (fence, *printable(command).splitlines(), fence))


def _table(columns: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    header, *body = (f"| {' | '.join(map(_escaped, row))} |" for row in (columns, *rows))
    return "\n".join([header, "|---" * len(columns) + "|", *body])
