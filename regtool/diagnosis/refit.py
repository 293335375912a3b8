"""What can be said of a run that learnt from every row."""

from regtool.diagnosis.checks import Check
from regtool.diagnosis.evidence import Evidence, Remedy, SourceRun
from regtool.shell import command


def statement(evidence: Evidence, source: SourceRun) -> tuple[str, list[str], list[Check], list[Remedy]]:
    """The headline, the notes, no checks, and the next step."""
    measure, rows = evidence.data.measure, evidence.data.rows["train"]
    held_out = " and ".join(f"{measure.text(error.value)} on {split}" for split, error in source.errors.items())
    notes = [
        f"Its {measure.name} on those rows is {measure.text(evidence.errors['train'].value)}, which says nothing of "
        "new rows.",
        f"The best guide is {source.name}, the same config on fewer rows, which had {held_out}. Its diagnosis: "
        f"{source.headline}",
        "The number of epochs and the calibration are that run's.",
    ]
    steps = [Remedy("Hand the model over", command=command("export", evidence.run))] if evidence.run else []
    return (
        f"Trained on all {rows:,} rows, for delivery. Nothing was held out, so there is no verdict.",
        notes,
        [],
        steps,
    )
