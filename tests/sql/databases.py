"""Four engines behind one small interface. Every connection is in a zone that is not UTC."""

import os
import shutil
import socket
import sqlite3
import subprocess
import time
from contextlib import closing, contextmanager
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd
import pytest

from rulekit.export.sql_values import Engine

ZONE, OFFSET = "America/St_Johns", "-03:30"
USER = "nobody" if getattr(os, "geteuid", lambda: 1)() == 0 else None  # no server runs as root
# Where an engine does not take PostgreSQL's name for a type.
TYPES = {
    "mysql": {"REAL": "FLOAT", "TIMESTAMP": "DATETIME(6)", "TIMESTAMPTZ": "TIMESTAMP(6) NULL"}
    | {"INTERVAL": "TIME(6)", "TIME": "TIME(6)"},
}


@dataclass
class Database:
    dialect: str
    cursor: Any

    @property
    def dialects(self):
        """Its own, and the default wherever that is meant to run."""
        return [self.dialect] if self.dialect == "mysql" else [self.dialect, None]

    def load(self, table, **types):
        """Make the table ``t`` of a frame, with columns of the matching or the named types."""
        engine, renamed = Engine.of(self.dialect), TYPES.get(self.dialect, {})
        kinds = {name: types.get(name) or sql_type(raw) for name, raw in table.items()}
        columns = [f"{engine.name(name)} {renamed.get(kind, kind)}" for name, kind in kinds.items()]
        cells = [[self.cell(value, kinds[name]) for value in table[name]] for name in table]
        rows = (f"({i}, {', '.join(row)})" for i, row in enumerate(zip(*cells, strict=True)))
        self.cursor.execute("DROP TABLE IF EXISTS t")
        self.cursor.execute(f"CREATE TABLE t (row_order INTEGER, {', '.join(columns)})")
        self.cursor.execute(f"INSERT INTO t VALUES {', '.join(rows)}")

    def cell(self, value, kind):
        if pd.isna(value):
            return "NULL"
        if kind == "BOOLEAN":
            return str(bool(value))
        if kind == "TIMESTAMPTZ" and self.dialect == "mysql":
            value = value.tz_convert(OFFSET).tz_localize(None)
        if kind in ("INTERVAL", "TIME"):
            hours, rest = divmod(value.total_seconds(), 3600)
            value = f"{hours:02.0f}:{rest // 60:02.0f}:{rest % 60:09.6f}"
        if self.dialect == "sqlite" and isinstance(value, float) and kind != "TEXT":
            return f"{value:.17e}".replace("inf", "9e999")
        text = str(value).replace("'", "''")
        return "'" + (text.replace("\\", "\\\\") if self.dialect == "mysql" else text) + "'"

    def run(self, expressions):
        """Return rows x expressions."""
        self.cursor.execute(f"SELECT {', '.join(expressions)} FROM t ORDER BY row_order")
        return np.array(self.cursor.fetchall(), object)

    def selected(self, wheres):
        return self.run([f"CASE WHEN {where} THEN 1 ELSE 0 END" for where in wheres]) == 1

    def check(self, rules, table, dialects=None, **options):
        """Assert that SQL on the loaded table selects what the rules cover in ``table``."""
        expected = rules.covers(table)
        for dialect in dialects or self.dialects:
            wheres = rules.to_sql(dialect, **options)
            wrong = (self.selected(wheres) != expected).any(axis=0)
            assert not wrong.any(), (dialect, wheres[wrong.argmax()])


def sql_type(raw):
    values = raw.dropna().tolist()
    if raw.dtype.kind == "M":
        return "TIMESTAMPTZ" if raw.dt.tz else "TIMESTAMP"
    if raw.dtype == np.float32:
        return "REAL"
    kinds = {bool: "BOOLEAN", int: "BIGINT", float: "DOUBLE PRECISION", date: "DATE"}
    kinds[pd.Timedelta] = "INTERVAL"
    found = set(map(type, values))
    if not found and raw.dtype.kind == "f":
        return kinds[float]
    return kinds.get(found.pop(), "TEXT") if len(found) == 1 else "TEXT"


@contextmanager
def sqlite():
    with closing(sqlite3.connect(":memory:")) as connection:
        yield Database("sqlite", connection.cursor())


@contextmanager
def duckdb():
    import duckdb

    with closing(duckdb.connect(config={"threads": 1})) as connection:
        connection.execute(f"SET TimeZone = '{ZONE}'")
        yield Database("duckdb", connection)


@contextmanager
def postgres():
    import psycopg

    folders = sorted(Path("/usr/lib/postgresql").glob("*/bin"))
    initdb, server = (_program(name, "PostgreSQL", folders) for name in ("initdb", "postgres"))
    with _private_place() as (data, port):
        setup = [initdb, "-D", data, "-U", "test", "-A", "trust", "-E", "UTF8", "--no-sync"]
        subprocess.run([*setup, "--locale=C"], user=USER, cwd=data, check=True, capture_output=True)
        command = [server, "-D", data, "-F", "-h", "127.0.0.1", "-p", str(port), "-k", ""]
        address = f"host=127.0.0.1 port={port} user=test dbname=postgres"
        with _served(command, data, lambda: psycopg.connect(address, autocommit=True)) as cursor:
            cursor.execute(f"SET TIME ZONE '{ZONE}'")
            yield Database("postgres", cursor)


@contextmanager
def mariadb():
    import pymysql

    server = _program("mariadbd", "MariaDB", ["/usr/sbin"])
    with _private_place() as (data, port):
        command = [server, "--no-defaults", f"--datadir={data}", f"--socket={data}/socket"]
        command += ["--bind-address=127.0.0.1", f"--port={port}", "--skip-grant-tables"]
        command += [
            f"--secure-file-priv={data}",
            "--skip-innodb",
            "--default-storage-engine=MyISAM",
        ]
        with _served(command, data, lambda: pymysql.connect(host="127.0.0.1", port=port)) as cursor:
            cursor.execute("CREATE DATABASE test CHARACTER SET utf8mb4")
            cursor.execute("USE test")
            cursor.execute(f"SET time_zone = '{OFFSET}'")
            yield Database("mysql", cursor)


def _program(name, engine, folders):
    found = shutil.which(name, path=os.pathsep.join([*map(str, folders), os.environ["PATH"]]))
    if found is None:
        stop = pytest.fail if os.environ.get("REQUIRE_DATABASES") else pytest.skip
        stop(f"{engine} is not installed: there is no {name}")
    return found


@contextmanager
def _private_place():
    """Yield an empty folder and a free port."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    # Root's own folder for temporary files may be closed to the server's user.
    with TemporaryDirectory(prefix="rulekit-database-", dir="/tmp" if USER else None) as folder:
        if USER:
            shutil.chown(folder, USER)
        yield folder, port


@contextmanager
def _served(command, folder, connect):
    """Start a server, and yield a cursor once it answers."""
    log = Path(folder, "server.log")
    with log.open("wb") as output:
        server = subprocess.Popen(command, user=USER, cwd=folder, stdout=output, stderr=output)
    try:
        for _ in range(600):
            assert server.poll() is None, log.read_text()
            if "ready for connections" in log.read_text() or "ready to accept" in log.read_text():
                break
            time.sleep(0.1)
        with closing(connect()) as connection:
            yield connection.cursor()
    finally:
        server.terminate()
        server.wait(60)
