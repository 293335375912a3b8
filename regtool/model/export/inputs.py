"""The preprocessing in the graph. It rounds where data/prepare does, so that both give the same inputs."""

from collections.abc import Iterator

import numpy as np

from regtool.array_types import Array
from regtool.config import DataConfig
from regtool.data.prepare.encoding import PixelFeatures, bins_of
from regtool.data.prepare.features import PERIODS, CategoryFeature, NumberFeature, TableFeatures
from regtool.data.read.tables.arrow import from_texts
from regtool.data.read.tables.raw_column import RawColumn, gap_marks
from regtool.data.schema import ColumnType, Schema
from regtool.data.spelling import TEXT_GAPS
from regtool.model.export.graph import Graph, input_name

PICTURES = "images"

_OTHER_GAPS = ("NA", "NaN", "NaT")


def picture_inputs(graph: Graph, features: PixelFeatures, schema: Schema) -> str:
    """(rows, height, width, channels), from bytes."""
    white = schema.white if schema.white <= 255 and not schema.float_pixels else 255
    centres, scales = np.array(features.centres), np.array(features.scales)
    pixels = graph.cast(graph.input(PICTURES, np.uint8, *features.shape), float)
    return graph("Sub", graph("Mul", pixels, 1 / (scales * white)), centres / scales)


def table_inputs(graph: Graph, features: TableFeatures, schema: Schema, settings: DataConfig, dtype: str) -> str:
    """(rows, width): the numbers, their bins, and the categories."""
    columns = {}
    for name, own in schema.columns.items():
        columns[name] = graph.input(input_name(name, schema.columns), object if own.kind == "category" else float, 1)
        for mark in gap_marks(settings).tolist() if own.kind != "category" else ():
            columns[name] = graph("Where", graph("Equal", columns[name], mark), np.nan, columns[name])
    parts = list(_numbers(graph, features.numbers, columns, dtype)) if features.numbers else []
    for feature in features.categories:
        column, column_type = columns[feature.column], schema.columns[feature.column]
        if column_type.kind == "category":
            codes = _codes_of_text(graph, column, feature, column_type, settings)
        else:
            codes = _codes_of_numbers(graph, column, feature)
        parts.append(graph.cast(graph("Equal", codes, np.arange(feature.width)), dtype))
    return graph("Concat", *parts, axis=1)


def _numbers(graph: Graph, features: tuple[NumberFeature, ...], columns: dict[str, str], dtype: str) -> Iterator[str]:
    values = graph("Concat", *(_part(graph, columns[own.column], own.part) for own in features), axis=1)
    fills, centres, scales, squashed = np.array([(own.fill, own.centre, own.scale, own.squashed) for own in features]).T
    values = graph("Where", _is_gap(graph, values), fills, values)
    values = graph("Div", graph("Sub", values, centres), scales)
    thirds = graph("Mul", values, squashed / 3)
    values = graph.cast(graph("Div", values, graph("Sqrt", graph("Add", graph("Mul", thirds, thirds), 1.0))), dtype)
    yield values
    sources, middles, slopes = bins_of(features, dtype)
    if len(sources):
        bins = graph("Mul", graph("Sub", graph("Gather", values, sources, axis=1), middles), slopes)
        yield graph("Clip", bins, *np.array([-1, 1], dtype))


def _part(graph: Graph, column: str, part: str) -> str:
    if part == "value":
        return column
    if part == "missing":
        return graph.cast(_is_gap(graph, column), float)
    cycle, _, wave = part.partition("_")
    angle = graph("Mul", graph("Mod", column, float(PERIODS[cycle]), fmod=1), 2 * np.pi / PERIODS[cycle])
    return graph("Sin", graph("Add", angle, np.pi / 2) if wave == "cos" else angle)  # Cos may lack doubles


def _is_gap(graph: Graph, values: str) -> str:
    return graph("IsNaN", graph.cast(values, np.float32))


def _codes_of_text(graph: Graph, column: str, feature: CategoryFeature, kind: ColumnType, settings: DataConfig) -> str:
    """A graph cannot tidy text, so it lists the usual spellings of each level, with what regtool reads them as."""
    plain = [*feature.levels, *sorted(TEXT_GAPS), *_OTHER_GAPS, *settings.missing]
    cased = (own for text in plain for own in (text, text.lower(), text.upper(), text.title(), f"{text}.0"))
    spellings = list(dict.fromkeys(own for text in cased for own in (text, f" {text}", f"{text} ", f" {text} ")))
    codes = feature.codes(RawColumn(feature.column, from_texts(spellings), settings, str).read(kind))
    known = {
        text: code for text, code in zip(spellings, codes.tolist(), strict=True) if code != feature.other or not text
    }
    keys, values = list(known), list(known.values())
    return graph("LabelEncoder", column, keys_strings=keys, values_int64s=values, default_int64=feature.other)


def _codes_of_numbers(graph: Graph, column: str, feature: CategoryFeature) -> str:
    levels: Array = np.array([float(level or "nan") for level in feature.levels])
    is_level = graph("Or", graph("Equal", column, levels), graph("And", _is_gap(graph, column), np.isnan(levels)))
    found = graph("MatMul", graph.cast(is_level, np.int64), (np.arange(len(levels)) - feature.other)[:, None])
    return graph("Add", found, feature.other)
