"""Gather the results under a tree of entries into boards.

A board is one benchmark at one version, scoring protocol and fingerprint. An entry stands on the
board of its current result, and on the board of each earlier result in its `history` folder.
"""

import logging
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from msgspec.structs import replace

from earbench.harness.comparison import Rank
from earbench.harness.entries import Entry, find_entries
from earbench.harness.judge import Judge
from earbench.harness.maintainers import External
from earbench.harness.questions import Questions
from earbench.harness.ranks import rank_ranges
from earbench.harness.result import BenchmarkCard, Probe, Result
from earbench.harness.result_reading import read_result
from earbench.harness.result_store import HISTORY_FOLDER
from earbench.loaders.errors import InputError, refuse
from earbench.report.entry_page import lowest_matched
from earbench.report.escaping import one_line, slug
from earbench.report.shapes import higher_is_better
from earbench.report.withholding import publishable

_log = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class Listing:
    """One entry on one board. Only `result` may be published: `whole` can hold secrets."""

    slug: str
    folder: str  # from the tree's parent, as commands name it
    whole: Result
    result: Result
    rank: Rank
    badges: tuple[str, ...]
    external: External | None

    @property
    def matched(self) -> Probe | None:
        """Its lowest matched score."""
        return lowest_matched(self.result)

    @property
    def flags(self) -> list[str]:
        """The nuisances that its outputs follow, and the conditions that move its score."""
        kinds = ("reliance", "counterfactual_change")
        return [p.nuisance for p in self.result.probes if p.flagged and p.probe in kinds]


@dataclass(frozen=True, eq=False)
class Board:
    """Entries that may be ranked together, best first."""

    listings: list[Listing]
    superseded: bool

    @property
    def first(self) -> Result:
        """The result that the benchmark's own facts are read from."""
        return self.listings[0].result

    @property
    def card(self) -> BenchmarkCard:
        """Its benchmark."""
        return self.first.benchmark

    @property
    def size(self) -> int:
        """Its number of entries."""
        return len(self.listings)

    @cached_property
    def home(self) -> str:
        """The folder that holds every version of its benchmark."""
        return f"boards/{slug(self.card.name)}"

    @cached_property
    def path(self) -> str:
        """Its folder in the site, which no other version ever takes."""
        _, version, protocol, fingerprint = self.first.board
        return f"{self.home}/v{version}-p{protocol}-{slug(fingerprint)}"

    @property
    def shortcuts(self) -> list[Probe]:
        """How far each nuisance gets alone, which is the same for every entry."""
        return [probe for probe in self.first.probes if probe.probe == "shortcut"]


def read_boards(tree: Path) -> list[Board]:
    """Every board, by name and then newest first. One bad entry refuses them all."""
    found: dict[tuple[str, int, int, str], list[tuple[Entry, Result]]] = {}
    problems: list[str] = []
    judge = Judge(None, Questions())
    for entry in find_entries([tree]):
        try:
            for result in {result.board: result for result in _results(entry, judge)}.values():
                found.setdefault(result.board, []).append((entry, result))
        except InputError as error:
            problems += error.problems
    refuse(list(dict.fromkeys(problems)))
    if not found:
        raise InputError(f"{tree} holds no result that can stand on a leaderboard.")
    boards = []
    for key in sorted(found, key=lambda key: (key[0], -key[1], -key[2], key[3])):
        since = [other for other in found if other[0] == key[0] and other[1:3] >= key[1:3]]
        # Labels that became secret later are the same labels, so older boards keep them too.
        cards = [result.benchmark for other in since for _, result in found[other]]
        sizes = max(card.min_items for card in cards), max(card.min_clusters for card in cards)
        superseded = any(other[1:3] > key[1:3] for other in since)
        if not superseded and key != since[0]:
            _log.warning(
                "%s version %d has results with different fingerprints, so they get separate "
                "boards. Score the entries again to put them on one.",
                *key[:2],
            )
        boards.append(Board(_listings(tree, found[key], *sizes), superseded))
    return boards


def _results(entry: Entry, judge: Judge) -> Iterator[Result]:
    """An entry's earlier results, then its current one."""
    history = entry.path / HISTORY_FOLDER
    current, earlier = judge.stored(entry), sorted(history.glob("*.json"))
    for path in (history, *earlier):
        if path.is_symlink():
            raise InputError(f"{path} is a link. An entry must hold its own files.")
    # Only the current result was checked against the entry, so no other may outrank its version.
    older = [
        result for result in map(read_result, earlier) if result.board[1:3] < current.board[1:3]
    ]
    for result in (*older, current):
        if result.options:
            _log.warning("%s stays off the leaderboard: it was scored with options.", entry.path)
        else:
            yield result


def _listings(
    tree: Path, scored: list[tuple[Entry, Result]], min_items: int, min_clusters: int
) -> list[Listing]:
    listings = []
    top = tree.resolve().name
    ranks = rank_ranges([result for _, result in scored])
    for (entry, result), rank in zip(scored, ranks, strict=True):
        card = replace(result.benchmark, min_items=min_items, min_clusters=min_clusters)
        within = entry.path.relative_to(tree).as_posix()
        badges = {
            "baseline": entry.is_baseline,
            "rerun": entry.is_rerun and result.files == entry.files,
            "extra data": bool(result.entry.extra_data),
            "external": entry.external is not None,
        }
        listings.append(
            Listing(
                slug(top if within == "." else within.removeprefix(f"{card.name}/")),
                one_line(Path(top, within).as_posix()),
                result,
                publishable(replace(result, benchmark=card)),
                rank,
                tuple(name for name, held in badges.items() if held),
                entry.external,
            )
        )
    _check_distinct(listings)
    sign = -1 if higher_is_better(scored[0][1].ranking_metric) else 1

    def place(listing: Listing) -> tuple[bool, float, str]:
        value = listing.result.cell().value
        return value is None, sign * (value or 0), listing.slug

    return sorted(listings, key=place)


def _check_distinct(listings: list[Listing]) -> None:
    owners: dict[str, str] = {}
    refuse(
        [
            f"{owners[listing.slug]} and {listing.folder} would share a page. Rename one of them."
            for listing in listings
            if owners.setdefault(listing.slug, listing.folder) != listing.folder
        ]
    )
