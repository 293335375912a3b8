"""The findings of error analysis in sentences, for every view."""

from collections.abc import Iterator

from regtool.diagnosis.error_findings import ErrorFindings, Slice, Tag
from regtool.diagnosis.measures import Measure, points
from regtool.exceptions import counted, listing

_SHOWN = 5
_CLEAN = 0.02
_NEXT_TO_NONE = 0.001


def sections(findings: ErrorFindings, measure: Measure) -> dict[str, list[str]]:
    """Sentences by heading."""
    found = {
        "Where it fails": [slice_text(own, measure) for own in findings.slices]
        or ["No set of rows is shown to be much worse than the rest: the errors are spread evenly."],
        "Your tags": [tag_text(own) for own in findings.tags],
        "How dev differs from train": [f"{own.text}." for own in findings.drift[:_SHOWN]],
        "Labels": list(_on_labels(findings, measure)),
        "Columns": list(_on_columns(findings)),
    }
    return {heading: sentences for heading, sentences in found.items() if sentences}


def slice_text(own: Slice, measure: Measure) -> str:
    def text(error: float) -> str:
        return (
            measure.text(measure.share(error))
            if measure.regression
            else f"{error:.0%}"
            if error > 0.1
            else f"{error:.1%}"
        )

    limits = f"({text(own.error.low)} to {text(own.error.high)})"
    size = (
        f"an RMSE of {text(own.error.value)} {limits}"
        if measure.regression
        else f"{text(own.error.value)} wrong {limits}"
    )
    return (
        f"{own.text}: {counted(own.rows, 'row')}, {size}, against {text(own.rest)} for the rest. "
        f"They hold {own.share:.0%} of all {'squared error' if measure.regression else 'errors'}."
    )


def tag_text(tag: Tag) -> str:
    sentence = f"{tag.tag}: {tag.share:.0%} of the errors, so at most {points(tag.gain)}."
    if tag.share_of_tagged > tag.share + 0.005 and tag.share:
        whole = points(tag.gain * tag.share_of_tagged / tag.share)
        sentence += f" It is {tag.share_of_tagged:.0%} of the tagged ones; if those are typical, {whole}."
    return sentence


def _on_labels(findings: ErrorFindings, measure: Measure) -> Iterator[str]:
    if noise := findings.label_noise:
        share = f"{noise.value:.1%} ({noise.low:.1%} to {noise.high:.1%})"
        if measure.regression:
            yield f"{share} of the targets are wildly far from what the models expect, and may be wrong."
        elif noise.low < noise.value / 3 and noise.value > _CLEAN:
            yield (
                f"From {noise.low:.1%} to {noise.high:.1%} of the labels may be wrong. "
                "The classes overlap, so a wrong label cannot be told from a hard row."
            )
        elif noise.value < _NEXT_TO_NONE:
            yield f"Next to none of the labels seem wrong: at most {max(noise.high, _NEXT_TO_NONE):.1%}."
        else:
            yield f"About {share} of the labels may be wrong. That share disagrees where the models are surest."


def _on_columns(findings: ErrorFindings) -> Iterator[str]:
    if relied_on := [f"{own.column} ({points(own.value)})" for own in findings.importance if own.low > 0]:
        yield f"Shuffling a column raises the error most for {listing(relied_on, _SHOWN)}."
    if findings.useless:
        yield f"These add nothing that can be shown, beside the others: {listing(findings.useless, 12)}."
