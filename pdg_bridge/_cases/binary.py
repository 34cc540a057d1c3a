"""Excel and Parquet files, and polars and Arrow frames, through pandas."""

import contextlib
import io
import warnings
import zipfile
from collections.abc import Iterator
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

from pdg_bridge._cases.headers import HEADER_ROWS, Headings
from pdg_bridge._errors import FormatError, LimitError, ModelError, PDGError
from pdg_bridge._files import PathLike, read_bytes
from pdg_bridge._limits import FILE_LIMIT, format_bytes
from pdg_bridge._model.names import Name, listing

if TYPE_CHECKING:
    import pandas as pd

WORKBOOKS = frozenset({".xlsx", ".xlsm", ".xls", ".ods"})
PARQUET = frozenset({".parquet", ".pq"})


def read_workbook(path: PathLike, headings: Headings) -> tuple[list[Name], "pd.DataFrame"]:
    """Return the header, and the rows below it indexed by row number, from the sheet that names the most."""
    import pandas as pd

    content = io.BytesIO(read_bytes(path))
    as_typed = {"header": None, "dtype": object, "na_filter": False}
    with _reading(path, "a workbook", "excel"), warnings.catch_warnings():
        warnings.simplefilter("ignore")  # about styles that an engine drops, and which engine is the default
        if zipfile.is_zipfile(content):
            _check_size(path, sum(part.file_size for part in zipfile.ZipFile(content).infolist()), "bytes")
        with pd.ExcelFile(content, engine="calamine" if find_spec("python_calamine") else None) as book:
            tops = pd.read_excel(book, None, nrows=HEADER_ROWS, **as_typed)
            ranks = {name: [headings.rank(row) for row in top.to_numpy()] for name, top in tops.items() if len(top)}
            if not ranks:
                raise FormatError(f"{path} is empty. It needs a header that names the columns, and then the rows.")
            best = max(map(max, ranks.values()))
            sheets = [name for name in ranks if best in ranks[name]]
            if len(sheets) > 1 and any(best):
                raise FormatError(
                    f"{path} has these columns on several sheets: {listing(sheets)}. Keep one, or pass "
                    f"pandas.read_excel(path, sheet_name={sheets[0]!r}, keep_default_na=False)."
                )
            rows = pd.read_excel(book, sheets[0], **as_typed).iloc[ranks[sheets[0]].index(best) :]
    rows.index += 1
    return [cell.strip() if isinstance(cell, str) else cell for cell in rows.iloc[0]], rows.iloc[1:]


def read_parquet(path: PathLike) -> "pd.DataFrame":
    """Return a Parquet file's frame."""
    import pandas as pd

    content = io.BytesIO(read_bytes(path))
    with _reading(path, "Parquet", "parquet"):
        from pyarrow import parquet

        about = parquet.read_metadata(content)
        _check_size(path, about.num_rows * about.num_columns, "cells")
        return pd.read_parquet(content)


def as_pandas(data: Any) -> "pd.DataFrame":
    """Return a pandas, polars or Arrow frame as a pandas one."""
    import pandas as pd

    frame = data
    if not isinstance(data, pd.DataFrame) and hasattr(data, "to_pandas"):
        try:
            frame = data.to_pandas()
        except ImportError as error:
            raise ModelError(f"The data cannot be converted to pandas. {_install(error, 'parquet')}") from None
    if not isinstance(frame, pd.DataFrame):
        raise ModelError(
            f"The data is a {type(data).__name__}. Pass a pandas or polars DataFrame, an Arrow table, or the path of "
            "a CSV, Excel or Parquet file."
        )
    return frame


@contextlib.contextmanager
def _reading(path: PathLike, kind: str, extra: str) -> Iterator[None]:
    try:
        yield
    except (PDGError, MemoryError):
        raise
    except ImportError as error:
        raise FormatError(f"Cannot read {path}. {_install(error, extra)}") from None
    except Exception as error:  # each of pandas' engines has errors of its own
        raise FormatError(f"{path} is damaged, or is not {kind} ({error}). Save it again, or rename it.") from error


def _install(error: ImportError, extra: str) -> str:
    return f'{str(error).rstrip(".")}. In your clone of pdg-bridge, run: pip install ".[{extra}]"'


def _check_size(path: PathLike, size: int, unit: str) -> None:
    if size > FILE_LIMIT:
        limit = format_bytes(FILE_LIMIT) if unit == "bytes" else f"{FILE_LIMIT:,} cells"
        raise LimitError(f"{path} unpacks to more than {limit}, which is the limit for one file. Pass a DataFrame.")
