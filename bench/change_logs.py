"""SQL expressions that spell a version of a loan as a line of Maxwell's, Canal's or Debezium's log."""

from collections.abc import Callable

from columns import Column

Speller = Callable[[Column, str], str]
INSERTED = "(born AND v = 1)"
SECONDS = "(epoch(moment(i, v, n))::BIGINT - 8 * 3600)"


def quoted(_: Column, value: str) -> str:
    """No generated value needs an escape."""
    return f"""coalesce('"' || {value} || '"', 'null')"""


def maxwell_value(column: Column, value: str) -> str:
    return quoted(column, value) if column.read_as == "varchar" else value


def debezium_value(column: Column, value: str) -> str:
    """Decimals are as with decimal.handling.mode=string, since neither peer can read the default base64."""
    if column.kind == "datetime":
        return f"epoch_ms({value})"
    return quoted(column, value) if column.kind in ("varchar", "decimal") else value


def image(columns: list[Column], version: str, spell: Speller) -> str:
    fields = ", ',', ".join(f"""'"{c.name}":', {spell(c, c.at(version))}""" for c in columns)
    return f"concat('{{', {fields}, '}}')"


def old_values(columns: list[Column], spell: Speller) -> str:
    return image([column for column in columns if column.changes], "v - 1", spell)


def maxwell(columns: list[Column]) -> str:
    return f"""concat('{{"database":"credit","table":"', tbl, '","type":"', if({INSERTED}, 'insert', 'update'),
        '","ts":', {SECONDS}, ',"xid":', xid, ',"commit":true,"data":', {image(columns, "v", maxwell_value)},
        if({INSERTED}, '', ',"old":' || {old_values(columns, maxwell_value)}), '}}')"""


def canal(columns: list[Column]) -> str:
    jdbc = {"bigint": -5, "int": 4, "decimal": 3, "varchar": 12, "datetime": 93}
    mysql_types = ",".join(f'"{c.name}":"{c.mysql}"' for c in columns)
    sql_types = ",".join(f'"{c.name}":{jdbc[c.kind]}' for c in columns)
    return f"""concat('{{"data":[', {image(columns, "v", quoted)}, '],"database":"credit","es":', {SECONDS} * 1000,
        ',"id":', xid, ',"isDdl":false,"mysqlType":{{{mysql_types}}},"old":',
        if({INSERTED}, 'null', '[' || {old_values(columns, quoted)} || ']'),
        ',"pkNames":["id"],"sql":"","sqlType":{{{sql_types}}},"table":"', tbl, '","ts":', {SECONDS} * 1000 + 250,
        ',"type":"', if({INSERTED}, 'INSERT', 'UPDATE'), '"}}')"""


def debezium(columns: list[Column]) -> str:
    return f"""concat('{{"before":', if({INSERTED}, 'null', {image(columns, "v - 1", debezium_value)}),
        ',"after":', {image(columns, "v", debezium_value)},
        ',"source":{{"version":"2.7.0.Final","connector":"mysql","name":"lender","ts_ms":', {SECONDS} * 1000,
        ',"snapshot":"false","db":"credit","table":"', tbl, '","server_id":1,"gtid":null,',
        '"file":"mysql-bin.000001","pos":', xid * 400, ',"row":0}},"op":"', if({INSERTED}, 'c', 'u'),
        '","ts_ms":', {SECONDS} * 1000 + 250, ',"transaction":null}}')"""


LINES = {"maxwell": maxwell, "canal": canal, "debezium": debezium}
