"""The roles of the columns in a roadmap, its edges and tracks. One `columns` serves all three."""

import unicodedata

from paretolab.io.tables.roles import Role


def name_key(name: str) -> str:
    """Names match whatever their case and Unicode form, and a spreadsheet's 7.0 is 7."""
    name = unicodedata.normalize("NFKC", name).strip()
    whole = name.removesuffix(".0").removesuffix(",0")
    return whole if whole.isdecimal() else name.casefold()


_PLACE = (
    Role("x", also=("easting", "east"), shared=True),
    Role("y", also=("northing", "north"), shared=True),
)
_FIX = (
    Role("target", "id", ("target_id", "track", "track_id", "id", "name"), same_id=name_key),
    Role("time", "time", ("t", "timestamp", "datetime", "date_time")),
)

NODES = (
    Role("node", "id", ("id", "node_id", "name", "label"), required=False, same_id=name_key),
    *_PLACE,
)
EDGES = (
    Role("from", "id", ("source", "start", "from_node"), same_id=name_key),
    Role("to", "id", ("target", "end", "to_node"), same_id=name_key),
)
TRACKS = (*_FIX, *_PLACE)
GEOGRAPHIC_TRACKS = (
    *_FIX,
    Role("latitude", also=("lat",)),
    Role("longitude", also=("lon", "lng", "long")),
)
FORMS = (TRACKS, GEOGRAPHIC_TRACKS, NODES, EDGES)
