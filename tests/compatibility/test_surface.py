"""No public name, argument, default or flag of a release disappears."""

import json
from pathlib import Path

import pytest

from tests.compatibility.surface import surface

RELEASES = sorted((Path(__file__).parent / "fixtures").glob("surface_*.json"))
# Their arguments are private, and the manual says that only the library's functions make them.
RESULTS = ("Solution", "Report", "Revision", "RevisionReport", "Significance", "Diff")
NEVER_OFFERED = {f"pdg_bridge.{name}.__init__" for name in RESULTS}


def breaks(old, new):
    """List the ways in which a call that suited the old parameters may not suit the new."""
    now = {name: (position, kind, default) for position, (name, kind, default) in enumerate(new or ())}
    found = []
    for position, (name, kind, default) in enumerate(old):
        if name not in now:
            found.append(f"{name} is gone")
        elif kind.startswith("POSITIONAL") and now[name][:2] != (position, kind):
            found.append(f"{name} has moved")
        elif default not in ("required", now[name][2]):
            found.append(f"{name} has another default")
    known = {name for name, _, _ in old}
    added = [name for name, kind, default in new or () if default == "required" and not kind.startswith("VAR")]
    return found + [f"{name} is newly required" for name in added if name not in known]


@pytest.mark.parametrize("release", RELEASES, ids=lambda path: path.stem)
def test_what_a_release_offered_is_still_offered(release):
    offered, now = json.loads(release.read_text()), surface()
    assert not offered.keys() - now.keys()
    calls = {name: old for name, old in offered.items() if old and name not in NEVER_OFFERED}
    assert not {name: found for name, old in calls.items() if (found := breaks(old, now[name]))}


def test_each_kind_of_break_is_noticed():
    a, b = ["a", "POSITIONAL_OR_KEYWORD", "required"], ["b", "POSITIONAL_OR_KEYWORD", "1"]
    assert breaks([a, b], [a]) == ["b is gone"]
    assert breaks([a, b], [a, ["c", b[1], "0"], b]) == ["b has moved"]
    assert breaks([a, b], [a, [*b[:2], "2"]]) == ["b has another default"]
    assert breaks([a], [a, ["c", "KEYWORD_ONLY", "required"]]) == ["c is newly required"]
    assert not breaks([a], [[*a[:2], "None"], b])
