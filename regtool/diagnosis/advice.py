"""What to do next. With rivals it follows from the decision; without, from the course's one problem at a time."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from regtool.config import Config
from regtool.config.recipe import FOLDS
from regtool.diagnosis import options
from regtool.diagnosis.data_checks import can_fold
from regtool.diagnosis.error_findings import ErrorFindings
from regtool.diagnosis.evidence import Evidence, Remedy
from regtool.diagnosis.measures import gain_text
from regtool.diagnosis.outlook import MORE_ROWS, Decision, Outlook
from regtool.diagnosis.rivals import LONGER, RECIPE
from regtool.diagnosis.verdicts import Verdicts
from regtool.shell import command

_SETTLE = Remedy("Settle the verdict by cross-validation", {"data.folds": FOLDS})
_FEWEST_DEV_ROWS = 100  # that a remedy may leave
_TOWARDS_DEV = {"zoom": 0.3, "translate": 0.1, "rotate": 15}


def rival_title(name: str) -> str:
    titles = {RECIPE: options.RECIPE_TITLE, LONGER[RECIPE]: f"{options.RECIPE_TITLE}, trained three times as long"}
    return titles.get(name, name.capitalize())


def better_on_dev(outlook: Outlook, evidence: Evidence) -> Iterator[Remedy]:
    """Rivals are ranked on rows like train's, but some carry over to other rows far better than the rest."""
    if evidence.mismatch and (found := outlook.less_mismatched(evidence.mismatch)):
        name, rival = found
        yield Remedy(f"{rival_title(name)}, which gained {gain_text(rival.dev_gain)} on the dev rows", rival.set)


@dataclass(frozen=True)
class Advice:
    evidence: Evidence
    config: Config
    run: Path
    judging: list[str]  # options that the next command should keep

    def for_decision(
        self, decision: Decision, outlook: Outlook, verdicts: Verdicts, fixes: Sequence[Remedy]
    ) -> Iterator[Remedy]:
        """`fixes` are those of the lesser checks, which matter only where a better model is to be had."""
        if not outlook.has_signal:
            title = "Check that each target stands beside its own inputs. If so, find inputs that bear on it"
            yield self._errors(title)
            if decision == "change_model":
                yield from self._for_a_better_model(outlook, verdicts, fixes)
        elif decision == "match_dev":
            yield from self._against_mismatch(list(better_on_dev(outlook, self.evidence)))
        elif decision == "change_model":
            yield from self._for_a_better_model(outlook, verdicts, fixes)
        elif decision == "more_rows":
            rows = self.evidence.data.rows.get("folds", self.evidence.data.rows["train"])
            title = f"Collect more rows like these: about {MORE_ROWS * rows:,} in all. A sweep shows this net's curve"
            yield Remedy(title, command=self._sweep("train_rows"))
            if outlook.model_is_worth:
                yield from self._for_a_better_model(outlook, verdicts, fixes)
        elif decision == "better_inputs":
            yield self._errors(_for_better_inputs(self.evidence.error_findings))
        is_at_limit = decision in ("more_rows", "better_inputs") and not outlook.model_is_worth
        if outlook.has_signal and is_at_limit and self._is_open(outlook):
            yield _SETTLE

    def for_verdicts(self, verdicts: Verdicts, problem: str) -> Iterator[Remedy]:
        is_biased = verdicts.bias.level == "high" and verdicts.bias.firm
        if not verdicts.variance.firm and can_fold(self.evidence) and not is_biased:
            yield _SETTLE
        if problem == "mismatch":
            yield from self._against_mismatch()
        elif problem == "bias" and verdicts.bias.level == "unknown":
            yield self._probe("Find out whether any model does better, by training the remedies")
            yield from options.against_bias(self.config, self.evidence.data)[:2]
        elif problem == "bias":
            yield from options.against_bias(self.config, self.evidence.data)
        else:
            yield from self._against_variance()
            yield Remedy("More data: see whether it would help", command=self._sweep("train_rows"))

    def _is_open(self, outlook: Outlook) -> bool:
        return can_fold(self.evidence) and outlook.model.low <= 0 and outlook.model_may_win_much

    def _for_a_better_model(self, outlook: Outlook, verdicts: Verdicts, fixes: Sequence[Remedy]) -> Iterator[Remedy]:
        if not (advised := outlook.advised):
            if self._is_open(outlook):
                yield _SETTLE
            yield self._probe("Find out whether any setting closes the gap, by training the remedies")
            if (best := outlook.rivals.get(outlook.best_model)) and not best.set and outlook.has_signal:
                yield Remedy(f"Use {outlook.best_model} instead; scikit-learn has linear models and trees")
            return
        name, rival = advised
        measured = Remedy(f"{rival_title(name)}, which gained {gain_text(rival.gain)} on these rows", rival.set)
        is_bias = outlook.underfits(self.evidence.errors["train"].value)
        usual = [
            *fixes,
            *(options.against_bias(self.config, self.evidence.data) if is_bias else self._against_variance()),
        ]
        # Whoever gives a human error follows the course, so its remedy leads.
        usual.insert(int(verdicts.human is not None), measured)
        yield from usual

    def _against_variance(self) -> Iterator[Remedy]:
        for remedy in options.against_variance(self.config, self.evidence.data):
            yield replace(remedy, command=self._sweep("lambda")) if "regularization.lambda" in remedy.set else remedy

    def _against_mismatch(self, other_models: Sequence[Remedy] = ()) -> Iterator[Remedy]:
        data, rows = self.config.data, self.evidence.data.rows
        if self.evidence.is_ordered:
            yield from _later_rows(rows)
            yield from other_models
            yield self._errors("See what changes over time, and train again as new rows arrive")
            return
        if data.own_dev and rows["dev"] >= 2 * _FEWEST_DEV_ROWS and data.mix_dev < 0.5:
            yield Remedy("Mix rows like dev's into train: half of the dev set", {"data.mix_dev": 0.5})
        if self.evidence.data.images:
            now = self.config.regularization.augmentation
            warps = {key: most for key, most in _TOWARDS_DEV.items() if getattr(now, key) < most}
            changes = {f"regularization.augmentation.{key}": most for key, most in warps.items()}
            if changes:
                yield Remedy("Augment towards dev, if its pictures differ in size or place", changes)
        yield from other_models
        yield self._errors("See how dev differs, and collect or synthesize training rows that are like it")

    def _sweep(self, parameter: str) -> str:
        return command("sweep", parameter, self.run, *self.judging)

    def _errors(self, title: str) -> Remedy:
        return Remedy(title, command=command("errors", self.run))

    def _probe(self, title: str) -> Remedy:
        return Remedy(title, command=command("diagnose", self.run, "--probe"))


def _for_better_inputs(found: ErrorFindings | None) -> str:
    if found is None:
        return "See what it gets wrong, to find the input that is missing"
    rows = f"the rows where {found.slices[0].text}" if found.slices else "the errors"
    return f"Look for an input that tells {rows} apart. Tag them in errors.csv, and count the tags"


def _later_rows(rows: dict[str, int]) -> Iterator[Remedy]:
    """Three quarters of dev move to train, and test stays as it is."""
    total = sum(rows.values())

    def percent(count: int, within: float) -> float:
        shares = (round(100 * count / total, digits) for digits in range(9))
        return next(share for share in shares if abs(share * total / 100 - count) < within)

    if rows["dev"] >= 4 * _FEWEST_DEV_ROWS:
        dev, test = percent(rows["dev"] // 4, rows["dev"] / 40), percent(rows.get("test", 0), 0.5)
        split = [round(100 - dev - test, 8), dev, test]
        yield Remedy("Train on later rows, with a shorter dev period", {"data.split": split})
