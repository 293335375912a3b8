"""The config's JSON Schema, for editors."""

from typing import Any

from regtool.config.schema import Config

_PERCENTAGE = {"type": "string", "pattern": r"^[0-9.]+ ?%$"}


def json_schema() -> dict[str, Any]:
    """pydantic's, widened by the shorthands that the validators accept."""
    schema = Config.model_json_schema()
    sections = schema["$defs"]
    penalties = sections["RegularizationConfig"]["properties"]
    penalties["lambd"] = penalties["lambda"]
    shorthands: dict[tuple[str, str], dict[str, Any]] = {
        ("DiagnosisConfig", "tolerance"): _PERCENTAGE,
        ("GenerateConfig", "bayes_error"): _PERCENTAGE,
        ("DataConfig", "train_dev"): _PERCENTAGE,
        ("RegularizationConfig", "early_stopping"): {"type": "boolean"},
        ("DataConfig", "drop"): {"type": ["string", "integer"]},
        ("DataConfig", "missing"): {"type": ["string", "number", "array"]},
        ("DataConfig", "labels"): {"type": "object"},
        ("NetworkConfig", "hidden"): {"type": "integer"},
    }
    for (section, name), form in shorthands.items():
        own = sections[section]["properties"][name]
        sections[section]["properties"][name] = {"description": own.pop("description"), "anyOf": [own, form]}
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **schema, "title": "regtool config"}
