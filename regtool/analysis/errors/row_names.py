"""Each row's id or file name, as its file spells it."""

from regtool.config import DataConfig
from regtool.data.examples import RawData
from regtool.data.prepare.dataset import Split
from regtool.data.read.loading import read_by_schema


def row_names(splits: dict[str, Split], raw: RawData, settings: DataConfig) -> dict[str, list[str]]:
    """By split; nothing if the rows have no names. `raw` is the data as it was read, before any mixing."""
    if all(split.examples.ids is not None for split in splits.values()):
        return {name: own.examples.ids[own.inputs.rows].spelled() for name, own in splits.items() if own.examples.ids}
    if raw.schema.id_column is None or not raw.main.table:
        return {}
    # Training does not read a column of ids, or reads 007 as 7.
    main, dev = (
        [
            own
            for chunk in read_by_schema(path, settings, raw.schema)
            for own in (chunk.ids.spelled() if chunk.ids else ())
        ]
        if path
        else []
        for path in (settings.path, settings.dev_path)
    )
    past_main = int(raw.main.positions[-1]) + 1  # from where mixed rows are numbered
    found = {}
    for name, split in splits.items():
        known = dev if name == "dev" and raw.dev else main[:past_main] + dev
        places = split.examples.positions[split.inputs.rows].tolist()
        found[name] = [known[place] if place < len(known) else "" for place in places]
    return found if any(map(any, found.values())) else {}
