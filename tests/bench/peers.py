"""Turns a job's recipe into a peer's command line.

Each peer runs in its own process with every core, is told the column types, and writes no header.
A recipe is SQL over t for DuckDB and ClickHouse; an expression over t, with c for columns, for
Polars; one over the array a, with xp for the library, for NumPy and CuPy; and else options.
"""

import functools
import os
import shlex
import subprocess
import sys

from job import CORES, Job

NAMES = ("duckdb", "polars", "clickhouse", "sort", "datamash", "numpy", "cupy")
READS_ONLY_STDIN = ("datamash",)
NEEDS_GPU = ("cupy",)
GNU_SORT = os.environ.get("GNU_SORT", "sort")


def python(*statements: str) -> list[str]:
    return [sys.executable, "-c", "\n".join(statements)]


@functools.cache
def version(peer: str) -> str:
    """Empty if the peer is not installed."""
    module = "chdb" if peer == "clickhouse" else peer
    command = {"sort": [GNU_SORT, "--version"], "datamash": ["datamash", "--version"]}.get(
        peer, python(f"import {module}", f"print({module}.__version__)")
    )
    try:
        done = subprocess.run(command, capture_output=True, text=True, check=True)
    except (OSError, subprocess.CalledProcessError):
        return ""
    return done.stdout.splitlines()[0].split()[-1]


def duckdb(job: Job, path: str) -> list[str]:
    source = job.source
    query = (
        f"COPY (WITH t AS (FROM read_csv($path, auto_detect=false, header={source.header},"
        f" delim='{source.separator}', columns={dict(source.columns)})) {job.recipes['duckdb']})"
        f" TO '/dev/stdout' (FORMAT csv, HEADER false, DELIMITER '{source.separator}',"
        " USE_TMP_FILE false)"
    )
    return python(
        "import duckdb, tempfile",
        f"db = duckdb.connect(config=dict(threads={CORES}, temp_directory=tempfile.gettempdir()))",
        "db.execute('SET enable_progress_bar=false')",
        f"db.execute({query!r}, dict(path={path!r}))",
    )


def clickhouse(job: Job, path: str) -> list[str]:
    source = job.source
    columns = ", ".join(f"{name} {sql}" for name, sql in source.columns)
    form = "TSVRaw" if source.separator == "\t" else "CSV"
    settings = f"max_threads={CORES}, input_format_csv_detect_header=0"
    if form == "CSV":
        settings += f", format_csv_delimiter='{source.separator}'"
    table = f"file('{path}', {form}{'WithNames' * source.header}, '{columns}')"
    query = (
        f"SET {settings}; WITH t AS (SELECT * FROM {table})"
        f" {job.recipes['clickhouse']} INTO OUTFILE '/dev/stdout' APPEND FORMAT {form}"
    )
    return python("import chdb", f"chdb.query({query!r})")


def polars(job: Job, path: str, piped: bool) -> list[str]:
    source = job.source
    types = {"INTEGER": "pl.Int32", "VARCHAR": "pl.String"}
    schema = ", ".join(f"{name}={types.get(sql, 'pl.Float64')}" for name, sql in source.columns)
    separator = f"separator={source.separator!r}"
    quote = '"' if source.quoted else None
    options = (
        f"schema=dict({schema}), has_header={source.header}, {separator}, quote_char={quote!r}"
    )
    data = "sys.stdin.buffer.read()" if piped else repr(path)
    return python(
        "import sys, polars as pl",
        "c = pl.col",
        f"t = pl.scan_csv({data}, glob={source.files > 1}, {options})",
        f"t = {job.recipes['polars']}",
        "sys.stdout.buffer.write(t.collect().to_series().to_numpy())"
        if job.result
        else f"t.sink_csv('/dev/stdout', include_header=False, {separator})",
    )


def array_library(peer: str, job: Job, path: str, piped: bool) -> list[str]:
    dtype = repr(job.source.dtype)
    return python(
        f"import sys, numpy, {peer} as xp",
        f"a = xp.asarray(numpy.frombuffer(sys.stdin.buffer.read(), {dtype}))"
        if piped
        else f"a = xp.asarray(numpy.memmap({path!r}, {dtype}, 'r'))",
        f"a = {job.recipes[peer]}",
        f"sys.stdout.buffer.write({'a.get()' if peer == 'cupy' else 'a'}.reshape(-1))",
    )


def command(peer: str, job: Job, path: str, piped: bool) -> list[str]:
    if peer == "duckdb":
        return duckdb(job, path)
    if peer == "clickhouse":
        return clickhouse(job, path)
    if peer == "polars":
        return polars(job, path, piped)
    if peer in ("numpy", "cupy"):
        return array_library(peer, job, path, piped)
    options = shlex.split(job.recipes[peer])
    if peer == "sort":
        memory = [] if "-S" in options else ["-S", "50%"]
        return [GNU_SORT, f"--parallel={CORES}", *memory, *options, path]
    header = ["--header-in"] if job.source.header else []
    return ["datamash", "-t", job.source.separator, *header, *options]
