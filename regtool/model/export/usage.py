"""The few lines of Python that run an exported model. Users' text stands in them only as literals."""

from regtool.data.schema import ColumnType, Schema
from regtool.data.spelling import other_mark
from regtool.model.export.graph import OUTPUTS, input_name
from regtool.model.export.inputs import PICTURES


def usage(schema: Schema, path: str) -> str:
    session = f"session = onnxruntime.InferenceSession({path!r})"
    outputs = ", ".join(OUTPUTS) if schema.task == "classification" else f"({OUTPUTS[0]},)"
    lines = _for_pictures(schema, session) if schema.image_shape else _for_a_table(schema, session)
    return "\n".join([*lines, f"{outputs} = session.run(None, inputs)"])


def _for_pictures(schema: Schema, session: str) -> list[str]:
    assert schema.image_shape
    height, width, channels = schema.image_shape
    mode = {1: "L", 4: "RGBA"}.get(channels, "RGB")
    return [
        "import numpy as np, onnxruntime",
        "from PIL import Image, ImageOps",
        session,
        "picture = Image.open('new.jpg')",
        f"picture.draft(None, {(2 * max(height, width),) * 2})",
        f"picture = ImageOps.exif_transpose(picture).convert({mode!r})",
        f"picture = picture.resize({(width, height)}, Image.Resampling.BILINEAR)",
        f"inputs = {{{PICTURES!r}: np.asarray(picture).reshape{(1, height, width, channels)}}}",
    ]


def _for_a_table(schema: Schema, session: str) -> list[str]:
    names = f", names={list(schema.file_order)!r}" if schema.file_order else ""
    lines = [
        "import onnxruntime, pandas as pd",
        session,
        f"rows = pd.read_csv('new.csv', dtype=str, keep_default_na=False{names})",
    ]
    for column, kind in schema.columns.items():
        name, cells = input_name(column, schema.columns), f"rows[{column!r}]"
        if (converted := _converted(cells, kind)) != cells or name != column:
            lines.append(f"rows[{name!r}] = {converted}")
    return [
        *lines,
        "inputs = {}",
        "for column in session.get_inputs():",
        "    cells = rows[column.name]",
        "    if column.type == 'tensor(double)':",
        "        text = cells.astype(str).str.strip(' $€£¥₹').str.replace(' ?%', 'e-2', regex=True)",
        "        cells = text.where(text.str.contains('[0-9]', na=False)).astype(float)",
        "    inputs[column.name] = cells.to_numpy()[:, None]",
    ]


def _converted(cells: str, kind: ColumnType) -> str:
    """Into seconds, or into numbers as pandas reads them."""
    if kind.kind == "date":
        if kind.date_order == "dmy":  # pandas' dayfirst would also turn round 2020-02-03
            cells += r".str.replace(r'^(\d\d?)\W(\d\d?)\W', r'\2/\1/', regex=True)"
        if kind.utc_offset is None:  # the model learnt each time's own clock
            cells += r".str.replace(r'(:\d\d\S*?) ?[+-]\d\d:?\d\d$', r'\1', regex=True)"
        dates = f"pd.to_datetime({cells}, format='mixed', utc=True{', yearfirst=True' * (kind.date_order == 'ymd')})"
        return f"({dates} - pd.Timestamp(0, tz='UTC')).dt.total_seconds()"
    if kind.kind == "time":
        cells += r".str.replace(r'^(\d+)\.(\d+)\.', r'\1:\2:', regex=True)"
        cells += r".str.replace(r'^(\d+:\d+)$', r'\1:00', regex=True)"
        return f"pd.to_timedelta({cells}).dt.total_seconds()"
    if kind.kind == "number" and (kind.thousands or kind.unit or kind.decimal == ","):
        cells += "".join(f".str.replace({own!r}, '')" for own in (kind.unit, other_mark(kind.decimal)) if own)
        return cells + ".str.replace(',', '.')" * (kind.decimal == ",")
    return cells
