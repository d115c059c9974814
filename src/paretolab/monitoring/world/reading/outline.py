"""A site's polygon, from GeoJSON (RFC 7946, or the older form that names a `crs`)."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import shapely
from pyproj import CRS, Transformer
from pyproj.exceptions import CRSError

from paretolab.errors import InputError
from paretolab.geography import wrapped
from paretolab.io.text import check_file_size, quoted, read_text

MAX_SITE_BYTES = 20_000_000
MAX_CORNERS = 100_000
_LARGEST_COORDINATE = 1e12
_WIDEST_DEGREES = 20
_ORDER = "GeoJSON gives the longitude first"
_MEMBERS = {"FeatureCollection": "features", "GeometryCollection": "geometries"}


@dataclass(frozen=True)
class Outline:
    """The file as it stands. Only the tables beside it may show that it is not in degrees."""

    path: Path
    polygons: list[tuple[str, list[np.ndarray]]]
    """Each one's place in the file, and its rings."""
    crs: CRS | None
    notes: list[str]

    @property
    def corners(self) -> np.ndarray:
        return np.concatenate([ring for _, rings in self.polygons for ring in rings])

    def in_degrees(self) -> bool:
        """As far as the file alone tells."""
        if self.crs:
            return bool(self.crs.is_geographic)
        corners = self.corners
        small = np.ptp(wrapped(corners - corners[0]), axis=0).max() <= _WIDEST_DEGREES
        return bool(_are_degrees(corners) and small)

    def seems_swapped(self) -> bool:
        small = np.ptp(corners := self.corners, axis=0).max() < 2
        return bool(small and not _are_degrees(corners) and _are_degrees(corners[:, ::-1]))

    def polygon(self, geographic: bool) -> shapely.Polygon:
        """Its longitudes run on past 180°."""
        parts, west = [], None
        for place, rings in self.polygons:
            if geographic:
                rings = [self._as_degrees(ring, place) for ring in rings]
                west = rings[0][0, 0] if west is None else west
                rings = [ring - [360, 0] * np.round((ring - west) / 360) for ring in rings]
            parts.append(_valid_polygon(rings, place))
        return parts[0] if len(parts) == 1 else self._joined(np.array(parts))

    def _as_degrees(self, ring: np.ndarray, place: str) -> np.ndarray:
        # Degrees on an older datum can lie hundreds of metres from the same ones on WGS 84.
        if self.crs and (self.crs.is_projected or _are_degrees(ring)):
            to_degrees = Transformer.from_crs(self.crs, "OGC:CRS84", always_xy=True)
            ring = np.stack(to_degrees.transform(*ring.T), 1)
        if not _are_degrees(ring):
            x, y = next(corner for corner in ring if not _are_degrees(corner))
            advice = (
                f"They seem to be swapped: {_ORDER}."
                if _are_degrees(ring[:, ::-1])
                else "Save the site in WGS 84, or with the 'crs' of its coordinates."
            )
            raise InputError(
                f"{place}: ({x:.10g}, {y:.10g}) is not a longitude and a latitude. {advice}"
            )
        return ring

    def _joined(self, parts: np.ndarray) -> shapely.Polygon:
        outer, inner = shapely.STRtree(parts).query(parts, "contains")
        if (nested := ~shapely.equals(parts[outer], parts[inner])).any():
            raise InputError(
                f"{self.polygons[inner[nested][0]][0]}: this polygon lies inside another. If the "
                "agents must keep out of it, make it a hole: a further ring of the outer polygon. "
                "Otherwise remove it."
            )
        whole = shapely.union_all(parts)
        if len(apart := shapely.get_parts(whole)) > 1:
            x, y = min(apart, key=shapely.area).representative_point().coords[0]
            raise InputError(
                f"{self.path}: the site has {len(apart):,} separate parts, and the agents cannot "
                f"travel between them. The smallest is at ({x:.10g}, {y:.10g}). Join them by a "
                "channel, or keep one."
            )
        self.notes.append(f"{self.path.name}: its {len(parts):,} polygons are joined as one site.")
        return whole


def read_outline(path: Path) -> Outline:
    check_file_size(path, MAX_SITE_BYTES)
    others: list[str] = []
    try:
        document = json.loads(read_text(path, MAX_SITE_BYTES), parse_int=float)
        polygons = list(_polygons(document, str(path), others))
    except json.JSONDecodeError as error:
        raise InputError(
            f"{path}, line {error.lineno}: this is not valid JSON ({error.msg}). A site is a "
            "GeoJSON polygon."
        ) from None
    except RecursionError:
        raise InputError(f"{path}: it is nested too deeply to be GeoJSON.") from None
    kinds = ", ".join(map(quoted, list(dict.fromkeys(others))[:5]))
    if not polygons:
        raise InputError(f"{path}: a site is a Polygon, and this file has {kinds or 'none'}.")
    notes = [f"{path.name}: {len(others):,} feature(s) of {kinds} are left out."] * bool(others)
    outline = Outline(path, polygons, _crs(document, path), notes)
    if len(outline.corners) > MAX_CORNERS:
        raise InputError(
            f"{path}: it has {len(outline.corners):,} corners, and the limit is {MAX_CORNERS:,}. "
            "Simplify the outline."
        )
    return outline


def _polygons(item: Any, place: str, others: list[str]) -> Iterator[tuple[str, list[np.ndarray]]]:
    """The types of all other geometries go into `others`."""
    if not isinstance(item, dict) or not isinstance(kind := item.get("type"), str):
        raise InputError(f'{place}: GeoJSON needs an object with a "type" here, such as "Polygon".')
    if kind in _MEMBERS:
        for number, member in enumerate(_listed(item.get(_MEMBERS[kind]), place, _MEMBERS[kind])):
            yield from _polygons(member, f"{place}, {_MEMBERS[kind]}[{number}]", others)
    elif kind == "Feature":
        yield from _polygons(item.get("geometry") or {"type": "no geometry"}, place, others)
    elif kind == "Polygon":
        yield place, _rings(item.get("coordinates"), place)
    elif kind == "MultiPolygon":
        for number, rings in enumerate(_listed(item.get("coordinates"), place, "polygons"), 1):
            yield f"{place}, polygon {number}", _rings(rings, f"{place}, polygon {number}")
    else:
        others.append(kind)


def _listed(value: Any, place: str, what: str) -> list[Any]:
    if not isinstance(value, list) or not value:
        raise InputError(f"{place}: there must be a list of {what}.")
    return value


def _rings(given: Any, place: str) -> list[np.ndarray]:
    """Heights are dropped."""
    rings = []
    for number, ring in enumerate(_listed(given, place, "rings"), 1):
        where = f"{place}, ring {number}"
        for count, corner in enumerate(_listed(ring, where, "corners"), 1):
            pair = corner[:2] if isinstance(corner, list) else []
            if sum(type(value) is float and abs(value) < _LARGEST_COORDINATE for value in pair) < 2:
                raise InputError(
                    f"{where}, corner {count}: {quoted(json.dumps(corner))} is not a pair of "
                    "numbers. A Polygon's coordinates are a list of rings, as in "
                    "[[[4, 52], [4.1, 52], [4.1, 52.1], [4, 52]]]."
                )
        rings.append(np.array([corner[:2] for corner in ring]))
        if len(np.unique(rings[-1], axis=0)) < 3:
            raise InputError(f"{where}: a ring needs at least 3 different corners.")
    return rings


def _crs(document: dict[str, Any], path: Path) -> CRS | None:
    if not (member := document.get("crs")):
        return None
    try:
        crs = CRS.from_user_input(
            member if isinstance(member, str) else member["properties"]["name"]
        )
    except (CRSError, KeyError, TypeError):
        crs = None
    if not crs or not (crs.is_geographic or crs.is_projected):
        raise InputError(
            f"{path}: its 'crs' names no known system of coordinates. Save the site in WGS 84."
        )
    return crs


def _are_degrees(pairs: np.ndarray) -> bool:
    return bool((np.abs(pairs) <= [360, 90]).all())


def _valid_polygon(rings: list[np.ndarray], place: str) -> shapely.Polygon:
    """The largest ring is the border, wherever it stands and whichever way it runs."""
    alone = [shapely.Polygon(ring) for ring in rings]
    border = int(np.argmax(shapely.area(shapely.envelope(alone))))
    polygon = shapely.Polygon(rings[border], rings[:border] + rings[border + 1 :])
    if polygon.is_valid:
        return polygon
    for number, ring in enumerate(alone, 1):
        if not ring.is_valid:
            raise InputError(
                f"{place}, ring {number}: it crosses or touches itself{_fault(ring)}. List its "
                "corners in their order along the border."
            )
        if not alone[border].covers(ring):
            raise InputError(
                f"{place}, ring {number}: this hole is not wholly inside the border, which is ring "
                f"{border + 1}. Move it, or cut it out of the border."
            )
    raise InputError(
        f"{place}: its rings overlap, or run along each other{_fault(polygon)}. Merge them."
    )


def _fault(polygon: shapely.Polygon) -> str:
    found = re.search(r"\[(\S+) (\S+)]", shapely.is_valid_reason(polygon))
    return f" at ({float(found[1]):.10g}, {float(found[2]):.10g})" if found else ""
