"""The loan table's columns, and how the generator makes their values."""

from typing import NamedTuple

from cases import Shape

AMOUNTS = ["principal", "outstanding_principal", "interest"]  # the ones that the peers compare
MONEY = "decimal(18,2)"


class Column(NamedTuple):
    name: str
    mysql: str
    value: str  # SQL over a loan's i, n, born and cents; {v} is the version's number

    @property
    def kind(self) -> str:
        """One of bigint, int, decimal, varchar and datetime."""
        return self.mysql.split("(")[0]

    @property
    def read_as(self) -> str:
        """The peers leave times as text, which is how dayclose writes them."""
        return "varchar" if self.kind in ("varchar", "datetime") else self.mysql

    @property
    def changes(self) -> bool:
        return "{v}" in self.value

    def at(self, version: str) -> str:
        return f"({self.value.format(v=f'({version})')})"


def loan_columns(shape: Shape) -> list[Column]:
    number = Column("id", "bigint", "10000000 + i * 7 + pick(i, 'id', 7)")
    uuid = Column("id", "varchar(36)", "md5(i::VARCHAR)::UUID::VARCHAR")
    extras = [
        ("bigint", "pick(i, 'salt', 100000)"),
        (MONEY, "money(pick(i, 'salt', 1000000))"),
        ("varchar(16)", "'code-' || pick(i, 'salt', 50)"),
        ("varchar(32)", "if(pick(i, 'salt', 4) = 0, md5(i || 'salt')[:10], NULL)"),
    ]
    return [
        uuid if shape.key == "uuid" else number,
        Column("loan_no", "varchar(32)", "'LN' || lpad(pick(i, 'no', 9000000000000000)::VARCHAR, 18, '0')"),
        Column("user_id", "bigint", "pick(i, 'user', 90000000)"),
        Column("product_code", "varchar(8)", "'P' || lpad(pick(i, 'product', 40)::VARCHAR, 3, '0')"),
        Column("status", "varchar(16)", "['NORMAL', 'OVERDUE', 'GRACE', 'SETTLED'][1 + pick(i, 'status', 4)]"),
        Column("principal", MONEY, "money(cents)"),
        Column("outstanding_principal", MONEY, "money(cents - cents // 12 * ({v} - 1))"),
        Column("interest", MONEY, "money(cents // 970 * {v})"),
        Column("rate", "decimal(9,6)", "((360 + pick(i, 'rate', 2000))::DECIMAL(5, 0) * 0.0001)::DECIMAL(9, 6)"),
        Column("term", "int", "[3, 6, 12, 24, 36][1 + pick(i, 'term', 5)]::INT"),
        Column("remark", "varchar(255)", "if(pick(i, 'has', 3) = 0, '渠道还款 ref ' || md5(i::VARCHAR)[:12], NULL)"),
        *(Column(f"extra_{n}", extras[n % 4][0], extras[n % 4][1].replace("salt", f"extra_{n}"))
          for n in range(shape.extra_columns)),
        Column("create_time", "datetime",
               "if(born, moment(i, 1, n), TIMESTAMP '2017-01-01' + to_seconds(pick(i, 'born', 78000000)))"),
        Column("update_time", "datetime", "moment(i, {v}, n)"),
    ]


def create_table(shape: Shape, table: str) -> str:
    lines = "".join(f"  `{column.name}` {column.mysql},\n" for column in loan_columns(shape))
    return f"CREATE TABLE `{table}` (\n{lines}  PRIMARY KEY ({', '.join(shape.key_columns)})\n) ENGINE=InnoDB;\n"
