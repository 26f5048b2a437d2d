"""Dates, their parts and durations in SQL, whatever the time zone of the connection."""

import math
import re
from collections.abc import Iterable
from string import ascii_letters, digits

import pandas as pd

from rulekit.export.sql_values import STANDARD, TYPED, Engine, storage_of
from rulekit.table.columns import NumericColumn
from rulekit.table.date_parts import LABELS, DatePart
from rulekit.text.dates import ISO, variants

# A time in UTC. A bare literal takes its column's type, and a column without a zone drops it.
_INSTANTS = {
    **dict.fromkeys(["bigquery", "duckdb", "postgres"], "'{text}+00:00'"),
    **dict.fromkeys(["databricks", "spark"], "TIMESTAMP '{text}+00:00'"),
    **dict.fromkeys(["athena", "oracle", "presto", "trino"], "TIMESTAMP '{text} +00:00'"),
    "snowflake": "CAST('{text} +00:00' AS TIMESTAMP_TZ)",
    "tsql": "CAST('{iso}+00:00' AS DATETIMEOFFSET)",
}
_STRFTIME = {"weekday": "%w", "month": "%m", "hour": "%H"}
_POSTGRES_FIELDS = {"d": "DD", "m": "MM", "Y": "YYYY", "y": "YY", "b": "Mon", "B": "Month"}
_NO_DATES = "Leave the column out, or turn it into a number first."


def compare_dates(column: NumericColumn, test: str, cut: float, engine: Engine) -> str:
    """Compare a column of dates with a cut by ``>=`` or ``<``.

    >>> print(compare_dates(NumericColumn("day", dates=True), "<", 0, Engine("oracle")))
    "day" < TIMESTAMP '1970-01-01 00:00:00'
    """
    value, dialect = dates(column, engine), engine.dialect
    stamp = pd.Timestamp(math.ceil(cut), unit="us")
    just_after = stamp.microsecond == 1  # which a column of days or seconds could not hold
    if just_after:
        test, stamp = {">=": ">", "<": "<="}[test], stamp.floor("s")
    if dialect == "sqlite":  # DATETIME moves text with a zone to UTC, but drops any fraction
        rest = f"SUBSTR({value}, 20)"
        fraction = f" || CASE WHEN {rest} GLOB '.*[1-9]*' THEN {rest} ELSE '' END"
        return f"DATETIME({value}){fraction * bool(stamp.microsecond)} {test} '{_text(stamp)}'"
    storage, is_typed = storage_of(column), value == engine.name(column.name)
    # Text with a zone is read into times without one, which are in UTC.
    zoned = is_typed and (column.zone is not None or (storage.zoned and not storage.as_text))
    if zoned and dialect == "mysql":  # it would compare on the clocks of the connection
        return f"UNIX_TIMESTAMP({value}) {test} {stamp.timestamp():.6f}".removesuffix(".000000")
    if zoned or (is_typed and storage.zoned and dialect in ("duckdb", "postgres")):
        return f"{value} {test} {_instant(stamp, column, engine)}"
    # As text, the shortest form sorts at or before every other way to write the same time.
    shortest = _text(stamp).removesuffix(":00").removesuffix(" 00:00")
    if dialect in (STANDARD, "mysql") or (engine.is_run and " " not in shortest):
        return f"{value} {test} '{_text(stamp) if just_after else shortest}'"
    return f"{value} {test} {_clock_time(stamp, column, engine)}"


def _text(stamp: pd.Timestamp) -> str:
    return str(stamp).rstrip("0") if stamp.microsecond else str(stamp)


def _instant(utc: pd.Timestamp, column: NumericColumn, engine: Engine) -> str:
    """Write a time with its zone."""
    if engine.dialect == STANDARD:  # in the column's own zone, it also serves dates held as text
        return f"'{utc.tz_localize('UTC').tz_convert(column.zone or 'UTC')}'"
    if engine.dialect not in _INSTANTS:
        engine.refuse(column.name, "holds times with a zone", _NO_DATES)
    return _INSTANTS[engine.dialect].format(text=_text(utc), iso=utc.isoformat())


def _clock_time(stamp: pd.Timestamp, column: NumericColumn, engine: Engine) -> str:
    """Write a time that has no zone."""
    if engine.dialect == "bigquery":  # a bare literal becomes a DATE, DATETIME or TIMESTAMP
        return f"'{_text(stamp).removesuffix(' 00:00:00')}'"
    if engine.dialect == "tsql":
        return f"CAST('{stamp.isoformat()}' AS DATETIME2)"
    if engine.dialect not in _INSTANTS:
        engine.refuse(column.name, "holds dates", _NO_DATES)
    return f"TIMESTAMP '{_text(stamp)}'"


def is_one_of(column: NumericColumn, days: Iterable[float], engine: Engine) -> str:
    """Test for certain dates, such as a 1900-01-01 that stands for missing."""
    ends = (((">=", int(day)), ("<", int(day) + 1)) for day in days)
    tests = (" AND ".join(compare_dates(column, *end, engine) for end in pair) for pair in ends)
    return f"({' OR '.join(tests)})"


def dates(column: NumericColumn, engine: Engine) -> str:
    """Read a column of dates, with NULL for missing. Text with a time zone is moved to UTC."""
    raw = engine.name(column.name)
    notation, storage = engine.notation(column), storage_of(column)
    if notation is None:
        return raw
    written = notation.date_format or ISO
    text = engine.trimmed(engine.to_text(raw), storage.padding)
    if written == ISO and not (storage.loose_dates and engine.dialect in (STANDARD, "sqlite")):
        value, shape = _from_iso(text, column, storage.zoned, engine), "____-_%-_%"
    else:
        day = "%Y-%m-%d" if written == ISO else re.sub(" %[HI].*", "", written)
        engine.ask_form(column.name, f"dates such as {pd.Timestamp('2024-12-31').strftime(day)}")
        value, shape = _parsed(text, day, written, column, engine), re.sub("%.", "_%", day)
    return f"CASE WHEN {text} LIKE '{shape}' THEN {value} END"


def _from_iso(text: str, column: NumericColumn, zoned: bool, engine: Engine) -> str:
    if zoned and engine.dialect not in ("duckdb", "postgres", "sqlite"):
        engine.refuse(column.name, "was read from text with time zones", TYPED)
    text = f"REPLACE({text}, ' UTC', '')" if zoned else text
    if engine.dialect in (STANDARD, "sqlite"):
        return f"REPLACE({text}, 'T', ' ')"
    stamp = f"CAST({text} AS {'DATETIME(6)' if engine.dialect == 'mysql' else 'TIMESTAMP'})"
    if not zoned:
        return stamp
    # Text without a zone must not be read in the connection's own.
    utc = f"CAST({text} AS TIMESTAMPTZ) AT TIME ZONE 'UTC'"
    return f"CASE WHEN {text} ~ '.*:[0-9.]+ ?(Z|[-+][0-9:]+)' THEN {utc} ELSE {stamp} END"


def _parsed(text: str, day: str, written: str, column: NumericColumn, engine: Engine) -> str:
    """Parse text. Spreadsheets leave out seconds, or the whole time, from some cells."""
    half_days = "%p" in written
    if engine.dialect == "duckdb":
        return f"STRPTIME({text}, {list(dict.fromkeys([written, *variants(written)]))})"
    if engine.dialect == "postgres":
        fields = re.sub("%(.)", lambda field: _POSTGRES_FIELDS[field[1]], day)
        clock = f"HH12:MI{':SS' * ('%S' in written)} AM" if half_days else "HH24:MI:SS.US"
        return f"CAST(TO_TIMESTAMP({text}, '{fields} {clock}') AS TIMESTAMP)"
    if engine.dialect == "mysql":
        clock = f"%h:%i{':%s' * ('%S' in written)} %p" if half_days else "%H:%i:%s.%f"
        return f"STR_TO_DATE({text}, '{day.replace('%B', '%M')} {clock}')"
    if engine.dialect != "sqlite" or "%f" in written:
        engine.refuse(column.name, f"holds dates written as {written!r}", TYPED)
    return _from_digits(text, day, half_days)


def _from_digits(text: str, day: str, half_days: bool) -> str:
    """SQLite has no parser of dates, so read the runs of digits in turn. An absent run is 0."""
    named_month = "%b" in day.lower()
    fields, rest = {}, text
    for letter in [*re.findall("%([Yymd])", day), *"HMS"]:
        start = f"LTRIM({rest}, ' ,./:-{ascii_letters * named_month}')"
        fields[letter], rest = f"CAST({start} AS INTEGER)", f"LTRIM({start}, '{digits}')"
    if "y" in fields:  # strptime's rule: 69 is 1969, and 68 is 2068
        fields["Y"] = f"({fields['y']} + 31) % 100 + 1969"
    if named_month:
        months = (f"WHEN {text} LIKE '%{m}%' THEN {i}" for i, m in enumerate(LABELS["month"], 1))
        fields["m"] = f"CASE {' '.join(months)} END"
    if half_days:
        fields["H"] += f" % 12 + 12 * ({text} LIKE '%pm')"
    return f"PRINTF('%04d-%02d-%02d %02d:%02d:%02d', {', '.join(fields[f] for f in 'YmdHMS')})"


def date_part(name: DatePart, engine: Engine) -> str:
    """Work out the hour, the month from 1, or the weekday from Sunday's 0.

    >>> date_part(DatePart.of(NumericColumn("sold", dates=True), "hour"), Engine(""))
    'EXTRACT(HOUR FROM "sold")'
    """
    column, part, dialect = name.dates, name.part, engine.dialect
    if not engine.is_run:
        engine.refuse(column.name, f"is tested by its {part}", f"Give the {part} its own column.")
    value = dates(column, engine)
    if column.sentinels:
        value = f"CASE WHEN NOT {is_one_of(column, column.sentinels, engine)} THEN {value} END"
    if column.zone is not None:
        value = _local(value, column, column.zone, engine)
    elif dialect == STANDARD and value != engine.name(column.name):
        value = f"CAST({value} AS TIMESTAMP)"
    if dialect == "sqlite":
        return f"CAST(STRFTIME('{_STRFTIME[part]}', {value}) AS INTEGER)"
    if part == "weekday" and dialect in ("mysql", "spark"):
        return f"DAYOFWEEK({value}) - 1"
    return f"EXTRACT({part.replace('weekday', 'dow').upper()} FROM {value})"


def _local(value: str, column: NumericColumn, zone: str, engine: Engine) -> str:
    """Give the time on the clocks of ``zone``."""
    dialect, name = engine.dialect, engine.literal(zone)
    if dialect == "spark":
        utc = f"TIMESTAMPADD(SECOND, UNIX_SECONDS({value}), TIMESTAMP_NTZ '1970-01-01')"
        return f"CONVERT_TIMEZONE('UTC', {name}, {utc})"
    if zone != "UTC" and zone[0] not in "+-":
        if dialect in ("mysql", "sqlite"):  # one seldom has a table of zones, the other never
            engine.refuse(column.name, f"is read on the clocks of {zone}", "Store local times.")
        return f"{value} AT TIME ZONE {name}"
    seconds = int(pd.Timestamp(0, tz=zone).utcoffset().total_seconds())
    if dialect == "sqlite":
        return f"DATETIME({value}, '{seconds:+} seconds')"
    if dialect == "mysql":
        return f"DATE '1970-01-01' + INTERVAL UNIX_TIMESTAMP({value}) + {seconds} SECOND"
    # PostgreSQL would read the sign of an offset the other way round.
    return f"{value} AT TIME ZONE 'UTC'" + f" + INTERVAL '{seconds} seconds'" * bool(seconds)


def seconds(column: NumericColumn, engine: Engine) -> str:
    """Read a TIME or INTERVAL column as a number of seconds."""
    raw = engine.name(column.name)
    if not engine.is_run or engine.dialect == "sqlite":
        engine.refuse(column.name, "holds durations", "Use a number of seconds in both places.")
    if engine.dialect == "spark":
        return f"CAST(CAST({raw} AS INTERVAL SECOND) AS DECIMAL(20, 6))"
    return f"TIME_TO_SEC({raw})" if engine.dialect == "mysql" else f"EXTRACT(EPOCH FROM {raw})"
