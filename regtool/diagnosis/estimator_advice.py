"""Advice for a scikit-learn estimator, in terms of its own parameters."""

from collections.abc import Iterator
from typing import NamedTuple

from regtool.config.recipe import round_value
from regtool.diagnosis.advice import better_on_dev
from regtool.diagnosis.evidence import EstimatorFacts, Evidence, Remedy
from regtool.diagnosis.measures import gain_text
from regtool.diagnosis.outlook import MORE_ROWS, Decision, Outlook
from regtool.diagnosis.rivals import CONSTANT, LINEAR

_SHOWN = 2


class _Parameter(NamedTuple):
    """Its usual value, and the words for a move each way."""

    usual: float
    flexible_when_larger: bool
    more_flexible: str
    less_flexible: str


_DEPTH = _Parameter(6, True, "Grow deeper trees", "Limit the depth of the trees")
_LEAVES = _Parameter(31, True, "Allow more leaves", "Allow fewer leaves")
_LEAF_ROWS = _Parameter(20, False, "Allow smaller leaves", "Ask for more rows in each leaf")
_PENALTY = _Parameter(1.0, False, "Regularize less", "Regularize more")
_ROUNDS = _Parameter(100, True, "Boost for more rounds", "Boost for fewer rounds")
# The surest first. The names are those of scikit-learn, LightGBM, XGBoost and CatBoost.
_PARAMETERS = {
    **dict.fromkeys(("max_depth", "depth"), _DEPTH),
    **dict.fromkeys(("min_samples_leaf", "min_child_samples"), _LEAF_ROWS),
    **dict.fromkeys(("max_leaf_nodes", "num_leaves"), _LEAVES),
    "n_neighbors": _Parameter(15, False, "Ask fewer neighbours", "Ask more neighbours"),
    "C": _Parameter(1.0, True, "Regularize less", "Regularize more"),
    **dict.fromkeys(("alpha", "l2_regularization", "reg_lambda", "l2_leaf_reg", "lambd"), _PENALTY),
    **dict.fromkeys(("max_iter", "n_estimators", "iterations"), _ROUNDS),
}
_LIBRARIES = {
    CONSTANT: "DummyClassifier or DummyRegressor",
    LINEAR: "LogisticRegression or Ridge",
    "boosted trees": "HistGradientBoostingClassifier or -Regressor",
    "extra trees": "ExtraTreesClassifier or -Regressor",
}


def for_estimator(evidence: Evidence, outlook: Outlook | None, decision: Decision | None, problem: str) -> list[Remedy]:
    """`problem` is the verdicts' main one, which decides where there are no rivals."""
    estimator, rows = evidence.estimator, evidence.data.rows
    assert estimator
    if decision == "match_dev" or (outlook is None and problem == "mismatch"):
        others = (Remedy(own.title) for own in better_on_dev(outlook, evidence)) if outlook else ()
        return [Remedy("Train on rows that are more like dev's, such as later ones"), *others]
    if outlook is None:
        return list(_own_parameters(estimator, problem == "bias"))[:_SHOWN]
    is_bias = outlook.underfits(evidence.errors["train"].value)
    for_a_better_model = [*list(_own_parameters(estimator, is_bias))[:_SHOWN], *_other_model(outlook)]
    if decision == "change_model":
        return for_a_better_model
    if decision == "more_rows":
        title = f"Collect more rows like these: about {MORE_ROWS * rows.get('folds', rows['train']):,} in all"
        return [Remedy(title), *for_a_better_model * outlook.model_is_worth]
    return [Remedy("Look at the rows that it gets wrong, to find the input that is missing")] * (decision != "done")


def _own_parameters(estimator: EstimatorFacts, more_flexible: bool) -> Iterator[Remedy]:
    boosts = "Boost" in estimator.name or estimator.name.startswith(("LGBM", "XGB"))
    for name, parameter in _PARAMETERS.items():
        is_no_penalty = name == "alpha" and (boosts or "C" in estimator.parameters)  # a quantile, or overruled by C
        if name not in estimator.parameters or (parameter is _ROUNDS and not boosts) or is_no_penalty:
            continue
        now = estimator.parameters[name]
        if (value := _moved(now, parameter, more_flexible)) is not None:
            title = parameter.more_flexible if more_flexible else parameter.less_flexible
            key = estimator.prefix + name
            yield Remedy(f"{title}: set_params({key}={value}), where it is {now} now", {key: value})


def _moved(now: float | None, parameter: _Parameter, more_flexible: bool) -> float | None:
    """To the usual value, or where it is already near or past that, further on."""
    if now is None or now <= 0:  # no limit or penalty yet, so it can only be made less flexible
        return None if more_flexible else parameter.usual
    larger, is_count = more_flexible == parameter.flexible_when_larger, isinstance(parameter.usual, int)
    factor = 1.6 if parameter is _DEPTH else 3 if is_count else 10
    value = max(now * factor, parameter.usual) if larger else min(now / factor, parameter.usual)
    value = max(1 + (parameter is _LEAVES), round(value)) if is_count else round_value(value)
    return None if value == now else value


def _other_model(outlook: Outlook) -> Iterator[Remedy]:
    """The best single rival, as it was measured."""
    for name, rival in outlook.rivals.items():
        if rival.gain.value > outlook.worth / 2 and (rival.set or name in _LIBRARIES):
            source = _LIBRARIES.get(name, "regtool.Classifier or Regressor")
            yield Remedy(f"Use {name} instead ({source}), which gained {gain_text(rival.gain)} on these rows")
            return
