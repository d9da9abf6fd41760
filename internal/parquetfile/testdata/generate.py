"""Write the pyarrow and DuckDB files beside this script. fixtures_test.go has the same values."""

from datetime import date, datetime, time, timedelta
from decimal import Decimal
from pathlib import Path
from uuid import UUID

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq

HERE = Path(__file__).parent
ROWS = range(2500)
START = datetime(2019, 7, 31)

loans = pa.table(
    {
        "id": pa.array([i * 7 - 100 for i in ROWS], pa.int64()),
        "term": pa.array([None if i % 5 == 0 else i % 4 for i in ROWS], pa.int32()),
        "amount": pa.array([Decimal(i * 37 - 5000).scaleb(-2) for i in ROWS], pa.decimal128(18, 2)),
        "ratio": pa.array([i % 9 / 4 for i in ROWS], pa.float64()),
        "open": pa.array([None if i % 7 == 0 else i % 3 == 0 for i in ROWS], pa.bool_()),
        "note": pa.array([None if i % 3 == 0 else f"还{i}" for i in ROWS], pa.string()),
        "at": pa.array([START + timedelta(seconds=i) for i in ROWS], pa.timestamp("us")),
    }
)
delta = {"id": "DELTA_BINARY_PACKED", "term": "DELTA_BINARY_PACKED", "amount": "DELTA_BYTE_ARRAY"}
split = dict.fromkeys(["id", "ratio", "amount"], "BYTE_STREAM_SPLIT")
variants: dict[str, dict[str, object]] = {
    "v1": {"data_page_version": "1.0", "dictionary_pagesize_limit": 2000, "use_dictionary": True},
    "v2": {"data_page_version": "2.0", "write_page_checksum": True},
    "delta": {"compression": "gzip", "column_encoding": delta | {"note": "DELTA_BYTE_ARRAY", "open": "RLE"}},
    "split": {"compression": "zstd", "column_encoding": split | {"note": "DELTA_LENGTH_BYTE_ARRAY"}},
    "int96": {"compression": "lz4", "use_deprecated_int96_timestamps": True, "store_decimal_as_integer": True},
}
for name, options in variants.items():
    common = {"use_dictionary": False, "data_page_size": 4096, "write_batch_size": 550, "store_schema": False}
    pq.write_table(loans, HERE / f"pyarrow_{name}.parquet", **(common | options))
duckdb.sql(f"COPY loans TO '{HERE}/duckdb.parquet'")
duckdb.sql(f"COPY loans TO '{HERE}/duckdb_v2.parquet' (PARQUET_VERSION v2, COMPRESSION brotli)")

# One value of each kind, after a NULL.
values = {
    "Loan No": ("LN1", pa.string()),
    "nested": ([{"a": 1, "b": "x"}], None),
    "uint8": (255, pa.uint8()),
    "uint32": (2**32 - 1, pa.uint32()),
    "uint64": (2**64 - 1, pa.uint64()),
    "flag": (True, pa.bool_()),
    "half": (1.5, pa.float16()),
    "nothing": (None, pa.null()),
    "uuid": (UUID("00112233-4455-6677-8899-aabbccddeeff").bytes, pa.uuid()),
    "gbk": ("贷款".encode("gbk"), pa.binary()),
    "unmarked": ("贷款".encode(), pa.binary()),
    "decimal76": (Decimal("-" + "9" * 70 + ".500000"), pa.decimal256(76, 6)),
    "decimal3": (Decimal("1.005"), pa.decimal128(9, 3)),
    "decimal_text": ("1E+2", pa.string()),
    "null_text": ("null", pa.string()),
    "cents": (1234567890123.45, pa.float64()),
    "lossy": (1234567890123456.78, pa.float64()),
    "nan": (float("nan"), pa.float64()),
    "minus_zero": (-0.0, pa.float64()),
    "day": (date(9999, 12, 31), pa.date32()),
    "day_number": (20190731, pa.int32()),
    "day_long": (20190731, pa.int64()),
    "clock": (time(10, 20, 30, 120000), pa.time32("ms")),
    "wall_ms": (START, pa.timestamp("ms")),
    "utc_us": (START, pa.timestamp("us", "UTC")),
    "wall_ns": (1564531200000001000, pa.timestamp("ns")),
    "fine_ns": (1564531200000000001, pa.timestamp("ns")),
    "far_ms": (2**62, pa.timestamp("ms")),
    "epoch_ms": (1564502400000, pa.int64()),
    "epoch_s": (1564502400, pa.int64()),
    "year_ms": (1546272000000, pa.int64()),
    "java_text": ("2019-07-31 10:00:00.0", pa.string()),
    "zero_text": ("0000-00-00 00:00:00", pa.string()),
    "bad_text": ("2019-02-30 10:00:00", pa.string()),
    "twin": (1, pa.int32()),
    "TWIN": (2, pa.int32()),
}
kinds = pa.table({name: pa.array([None, value], kind) for name, (value, kind) in values.items()})
pq.write_table(kinds, HERE / "pyarrow_kinds.parquet", store_schema=False, write_statistics=False)
pq.write_table(kinds, HERE / "pyarrow_kinds_plain.parquet", store_schema=False, use_dictionary=False)
