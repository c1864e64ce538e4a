"""Read a table as people save it: CSV, TSV, xlsx or Parquet.

Text and xlsx cells stay text, so `007`, `7` and `NA` remain three values; `columns.numbers` turns a
column into floats where the caller knows that it holds numbers. The frame's index is each row's
number in the file, for messages.
"""

import csv
import io
import re
import zipfile
import zlib
from collections import Counter
from collections.abc import Collection
from itertools import islice
from pathlib import Path

import numpy as np
lazy import pandas as pd
lazy import pyarrow as pa
lazy import pyarrow.csv
lazy from pyarrow.parquet import ParquetFile
lazy from python_calamine import CalamineError, CalamineWorkbook

from earbench.loaders.columns import texts
from earbench.loaders.errors import InputError, examples, quoted, refuse
from earbench.loaders.files import check_file, read_text

MAX_BYTES = 2**31
MAX_COLUMNS = 20_000
MAX_VALUES = 500_000_000
UNNAMED = "Unnamed: "

_SAMPLE_ROWS = 100
_SAMPLE_CHARACTERS = 2**21
# The first wins a tie: in "a;0,5" the comma is the decimal mark.
_SEPARATORS = "\t;,|"
# ASCII's white space, and the quote inside which a value may end in a line break.
_PADDING = ' \t\v\f\x1c\x1d\x1e\x1f"'


def read_table(path: Path, expect: Collection[str] = (), *, headless: bool = False) -> pd.DataFrame:
    """The table in `path`, without empty rows or anything above its header.

    The header is the first row that holds one of the names in `expect`, in any letter case, or else
    the first full row. With `headless`, a file that holds none of those names has no header. A
    column without a name is called `Unnamed: N`, and dropped if it is empty.
    """
    check_file(path, MAX_BYTES)
    suffix = path.suffix.lower()
    if suffix in (".parquet", ".pq"):
        return _read_parquet(path)
    expected = {name.casefold() for name in expect}
    if suffix in (".xlsx", ".xlsm"):
        cells = _read_workbook(path)
        head = cells.head(_SAMPLE_ROWS).to_numpy().tolist()
        header, start = _find_header(path, head, expected, headless)
        return _name_columns(path, cells.iloc[start:], header)
    return _read_delimited(path, expected, headless)


def _read_parquet(path: Path) -> pd.DataFrame:
    try:
        with ParquetFile(path) as file:
            facts = file.metadata
            _check_shape(path, facts.num_rows, facts.num_columns)
            groups = map(facts.row_group, range(facts.num_row_groups))
            _check_expansion(path, sum(group.total_byte_size for group in groups))
            table: pd.DataFrame = file.read().to_pandas()
    except (pa.ArrowException, OSError) as error:
        raise InputError(f"{path}: not a readable Parquet file ({error}).") from None
    return numbered(table, path)


def numbered(table: pd.DataFrame, source: object) -> pd.DataFrame:
    """A user's frame in the shape that `read_table` gives: named text columns, rows from 1."""
    named = [name for name in table.index.names if name is not None and name not in table.columns]
    table = table.reset_index(named) if named else table
    names = [str(name).strip() for name in table.columns]
    _check_names(source, names)
    return table.set_axis(names, axis="columns").set_axis(pd.RangeIndex(1, len(table) + 1))


def _read_workbook(path: Path) -> pd.DataFrame:
    try:
        with zipfile.ZipFile(path) as archive:
            _check_expansion(path, sum(member.file_size for member in archive.infolist()))
            for name in archive.namelist():
                if "worksheets/" in name:
                    _check_shape(path, *_sheet_extent(archive.read(name)))
        with CalamineWorkbook.from_path(path) as book:
            each = (book.get_sheet_by_name(n, load_merged_cells=True) for n in book.sheet_names)
            sheets = [sheet for sheet in each if sheet.end]
    except (CalamineError, zipfile.BadZipFile, zlib.error) as error:
        raise InputError(f"{path}: not a readable xlsx workbook ({error}).") from None
    if len(sheets) != 1:
        names = examples([sheet.name for sheet in sheets]) or "none"
        raise InputError(f"{path}: expected one sheet with data and found {names}. Save one alone.")
    grid = np.array(sheets[0].to_python(skip_empty_area=False), dtype=object)
    for (top, left), (bottom, _) in sheets[0].merged_cell_ranges:
        # A cell merged downwards shows its value in every row that it spans.
        if top < len(grid) and left < grid.shape[1]:
            grid[top : bottom + 1, left] = grid[top, left]
    return pd.DataFrame(grid, pd.RangeIndex(1, len(grid) + 1), dtype=object).apply(texts)


def _sheet_extent(sheet: bytes) -> tuple[int, int]:
    """A sheet's last row and column. Calamine allocates all cells up to the farthest one."""
    rows, columns = 0, {b"A"}
    for cell in re.finditer(rb""" r=["']([A-Z]{1,6})([0-9]{1,12})""", sheet):
        columns.add(cell[1])
        rows = max(rows, int(cell[2]))
    letters = max(columns, key=lambda name: (len(name), name))
    return rows, sum((letter - 64) * 26**place for place, letter in enumerate(letters[::-1]))


def _read_delimited(path: Path, expected: set[str], headless: bool) -> pd.DataFrame:
    text = read_text(path, MAX_BYTES).rstrip("\x1a")
    separator, head = _find_separator(path, text[:_SAMPLE_CHARACTERS])
    header, start = _find_header(path, head, expected, headless)
    body = [row for row in head[start:] if any(row)]
    if body and all(len(row) == len(header) + 1 and not row[-1] for row in body):
        header = [*header, ""]
    _check_shape(path, text.count("\n"), len(header))
    cells = _split_rows(path, text, separator, len(header), start).loc[start + 1 :]
    # Most large files hold nothing that could pad a value, and trimming costs as much as parsing.
    padded = not text.isascii() or any(mark in text for mark in _PADDING if mark != separator)
    return _name_columns(path, cells.apply(texts) if padded else cells, header)


def _split_rows(path: Path, text: str, separator: str, width: int, start: int) -> pd.DataFrame:
    """Every row of `width` values, by its number. Others may be blank, or stand above `start`."""
    skipped: list[int] = []
    problems: list[str] = []

    def on_ragged(row: pyarrow.csv.InvalidRow) -> str:
        skipped.append(row.number)
        if row.number > start and row.text.strip(f' \t"{separator}'):
            problems.append(
                f"{path}, row {row.number}: {row.actual_columns} values where the table has "
                f"{width} columns, separated by {separator!r}: {quoted(row.text)}. "
                "Quote values that hold the separator, and remove notes."
            )
        return "error" if len(problems) >= 5 else "skip"

    names = [str(position) for position in range(width)]

    def parse(*, threads: bool) -> pa.Table:
        return pyarrow.csv.read_csv(
            pa.BufferReader(text.encode()),
            pyarrow.csv.ReadOptions(column_names=names, use_threads=threads, block_size=2**22),
            pyarrow.csv.ParseOptions(
                delimiter=separator,
                newlines_in_values='"' in text,
                ignore_empty_lines=False,
                invalid_row_handler=None if threads else on_ragged,
            ),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.large_string())),
        )

    try:
        try:
            table = parse(threads=True)
        except pa.ArrowInvalid:
            # Arrow can number ragged rows only on one thread.
            table = parse(threads=False)
    except pa.ArrowException as error:
        raise InputError(*problems or [f"{path}: cannot read the table ({error})."]) from None
    refuse(problems)
    cells: pd.DataFrame = table.to_pandas()
    rows = np.arange(1, len(cells) + len(skipped) + 1)
    return cells.set_axis(np.delete(rows, np.array(skipped, dtype=int) - 1))


def _find_separator(path: Path, sample: str) -> tuple[str, list[list[str]]]:
    """The separator that splits the most rows to one width, and the first rows split by it."""

    def split(separator: str) -> list[list[str]]:
        reader = csv.reader(io.StringIO(sample, newline=""), delimiter=separator)
        try:
            return [[cell.strip() for cell in row] for row in islice(reader, _SAMPLE_ROWS)]
        except csv.Error as error:
            raise InputError(f"{path}: not a table ({error}). Is a quote left open?") from None

    def agreement(rows: list[list[str]]) -> int:
        return max(Counter(len(row) for row in rows if len(row) > 1).values(), default=0)

    if "\0" in sample:
        raise InputError(f"{path}: not a text table. Save it as CSV, TSV, xlsx or Parquet.")
    # A separator that the file lacks would only make one oversized field of each line.
    splits = {mark: split(mark) for mark in _SEPARATORS if mark in sample} or {" ": split(" ")}
    best = max(splits, key=lambda separator: agreement(splits[separator]))
    if re.match(r'"?sep=', sample):
        splits[best][0] = []
    return best, splits[best]


def _find_header(
    path: Path, head: list[list[str]], expected: set[str], headless: bool
) -> tuple[list[str], int]:
    """The header's names, and the number of rows above the first row of data."""
    filled = [sum(map(bool, row)) for row in head]
    if not any(filled):
        raise InputError(f"{path}: the file is empty.")
    found = [len(expected.intersection(cell.casefold() for cell in row)) for row in head]
    if any(found):
        position = found.index(max(found))
        return head[position], position + 1
    usual = Counter(count for count in filled if count).most_common(1)[0][0]
    # A pandas index leaves one name blank; a title leaves most of them blank.
    least = max(usual - 1, min(usual, 2))
    position = next(at for at, count in enumerate(filled) if count >= least)
    return ([""] * len(head[position]), position) if headless else (head[position], position + 1)


def _name_columns(path: Path, cells: pd.DataFrame, header: list[str]) -> pd.DataFrame:
    if cells.empty:
        raise InputError(f"{path}: the table has no rows.")
    names = [name or f"{UNNAMED}{position}" for position, name in enumerate(header)]
    _check_names(path, names)
    cells = cells.set_axis(names, axis="columns")
    # Concatenated files repeat the header. Few rows pass the first column's test.
    suspects = cells[cells[names[0]].isin(["", header[0]])]
    if len(suspects):
        noise = (suspects == "").all(axis="columns") | (suspects == header).all(axis="columns")
        cells = cells.drop(suspects.index[noise])
    if cells.empty:
        raise InputError(f"{path}: the table has no rows.")
    unnamed = [name for name in names if name.startswith(UNNAMED)]
    return cells.drop(columns=[name for name in unnamed if (cells[name] == "").all()])


def _check_names(source: object, names: list[str]) -> None:
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise InputError(f"{source}: the header repeats {examples(repeated)}. Rename the columns.")


def _check_shape(path: Path, rows: int, columns: int) -> None:
    if columns > MAX_COLUMNS:
        raise InputError(f"{path}: {columns:,} columns is over the limit of {MAX_COLUMNS:,}.")
    if rows * columns > MAX_VALUES:
        raise InputError(f"{path}: {rows * columns:,} values is over the limit of {MAX_VALUES:,}.")


def _check_expansion(path: Path, size: int) -> None:
    if size > MAX_BYTES:
        raise InputError(f"{path}: it unpacks to more than the {MAX_BYTES >> 20:,} MiB limit.")
