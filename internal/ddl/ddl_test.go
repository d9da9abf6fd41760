package ddl

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"dayclose/internal/delimited"
	"dayclose/internal/table"
)

// sql lets a raw string hold backticks.
var sql = strings.NewReplacer("´", "`").Replace

func describe(s table.Schema) string {
	var columns []string
	for _, c := range s {
		columns = append(columns, c.Name+" "+c.Type.String())
	}
	return strings.Join(columns, ", ")
}

func parse(t *testing.T, text, name string) *Table {
	t.Helper()
	parsed, err := Parse([]byte(sql(text)), name)
	if err != nil {
		t.Fatalf("%s\n%v", text, err)
	}
	return parsed
}

const mysqlLoan = `CREATE TABLE ´loan´ (
  ´ID´ bigint(20) NOT NULL AUTO_INCREMENT,
  ´date´ date DEFAULT NULL,
  ´amount´ decimal(18,2) NOT NULL DEFAULT '0.00' COMMENT '待还; it''s a | b, (c',
  ´update´ datetime(3) DEFAULT CURRENT_TIMESTAMP(3) ON UPDATE CURRENT_TIMESTAMP(3),
  PRIMARY KEY (´ID´,´date´) USING BTREE,
  KEY date (date),
  CONSTRAINT ´fk´ FOREIGN KEY (´ID´) REFERENCES ´user´ (´id´) ON DELETE SET NULL
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 ROW_FORMAT=DYNAMIC COMMENT='stored as'`

func mysqlSpellings() map[string]string {
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(sql(mysqlLoan))
	return map[string]string{
		"plain":        mysqlLoan,
		"BOM and CRLF": "\ufeff-- don't\r\n# me\r\n" + strings.ReplaceAll(mysqlLoan, "\n", "\r\n") + ";\r\n",
		"UTF-16":       utf16,
		"borders":      "mysql> show create table loan;\n+---+---+\n| Table | Create Table |\n+---+---+\n| loan  | " + mysqlLoan + " |\n+---+---+\n1 row in set (0.00 sec)\n",
		"vertical":     "*************************** 1. row ***************************\n       Table: loan\nCreate Table: " + mysqlLoan + "\n",
		"batch":        "Table\tCreate Table\nloan\t" + strings.ReplaceAll(mysqlLoan, "\n", `\n`) + "\n",
		"dump": "/*!40101 SET NAMES utf8 */;\nCREATE TABLE other (a array<int>);\nDROP TABLE IF EXISTS ´loan´;\n" + mysqlLoan +
			"\n/*!50100 PARTITION BY HASH (id) */;\nINSERT INTO loan VALUES ('CREATE TABLE loan (a int) \\'');",
		"key added later": strings.Replace(mysqlLoan, "PRIMARY KEY", "KEY k", 1) +
			";\nALTER TABLE ´loan´ ADD PRIMARY KEY (´id´, ´date´), ADD KEY ´a´ (´amount´);\nALTER TABLE ´loan´ MODIFY ´id´ bigint NOT NULL AUTO_INCREMENT;",
	}
}

func TestMySQLSpellings(t *testing.T) {
	for name, text := range mysqlSpellings() {
		got := parse(t, text, "bank.LOAN")
		if got.Name != "loan" || got.Hive || describe(got.Columns) != "id BIGINT, date DATE, amount DECIMAL(18,2), update DATETIME" ||
			!slices.Equal(got.Key, []string{"id", "date"}) || got.Columns[2].Comment != "待还; it's a | b, (c" {
			t.Errorf("%s: %+v", name, got)
		}
	}
}

func TestMySQLTypes(t *testing.T) {
	for declaration, want := range map[string]table.Type{
		"TINYINT(1)":                    {Kind: table.Int, Bits: 32, MySQL: "tinyint"},
		"bool":                          {Kind: table.Int, Bits: 32, MySQL: "tinyint"},
		"integer(10) zerofill":          {Kind: table.Int, Bits: 64, MySQL: "int", Unsigned: true},
		"mediumint unsigned":            {Kind: table.Int, Bits: 32, MySQL: "mediumint", Unsigned: true},
		"serial":                        {Kind: table.Decimal, Precision: 20, MySQL: "bigint", Unsigned: true},
		"bit(32) default b'0'":          {Kind: table.Int, Bits: 64, MySQL: "bit"},
		"bit(64)":                       {Kind: table.Decimal, Precision: 20, MySQL: "bit"},
		"numeric":                       {Kind: table.Decimal, Precision: 10, MySQL: "decimal"},
		"decimal(65, 30) default -1.5":  {Kind: table.Decimal, Precision: 65, Scale: 30, MySQL: "decimal"},
		"float(30)":                     {Kind: table.Float, Bits: 64, MySQL: "float"},
		"float(30,2)":                   {Kind: table.Float, Bits: 32, MySQL: "float"},
		"double precision":              {Kind: table.Float, Bits: 64, MySQL: "double"},
		"timestamp(6) null":             {Kind: table.DateTime, Scale: 6, MySQL: "timestamp"},
		"year(4)":                       {Kind: table.Int, Bits: 32, MySQL: "year"},
		`enum('a,b','it''s','\\')`:      {Kind: table.Enum, MySQL: "enum", Labels: []string{"a,b", "it's", `\`}},
		"char(16) character set binary": {Kind: table.Binary, MySQL: "char"},
		"varchar(9) binary unique key":  {Kind: table.Text, MySQL: "varchar"},
		"json as (cast(a as json))":     {Kind: table.JSON, MySQL: "json"},
	} {
		if got := parse(t, "create table t (c "+declaration+")", ""); !reflect.DeepEqual(got.Columns[0].Type, want) || got.Key != nil {
			t.Errorf("%s: %+v", declaration, got)
		}
	}
}

const hiveShown = `CREATE EXTERNAL TABLE ´ods.users´(
  ´id´ string COMMENT 'it\'s',
  ´key´ boolean,
  ´at´ timestamp)
COMMENT 'users'
PARTITIONED BY (
  ´dt´ string)
ROW FORMAT SERDE
  'org.apache.hadoop.hive.serde2.lazy.LazySimpleSerDe'
WITH SERDEPROPERTIES (
  'escape.delim'='\\',
  'serialization.format'='9')
STORED AS INPUTFORMAT
  'org.apache.hadoop.mapred.TextInputFormat'
OUTPUTFORMAT
  'org.apache.hadoop.hive.ql.io.HiveIgnoreKeyTextOutputFormat'
LOCATION
  'hdfs://lake/ods/users'
TBLPROPERTIES (
  'serialization.null.format'='',
  'skip.header.line.count'='1')`

func TestHiveSpellings(t *testing.T) {
	for name, text := range map[string]string{
		"shown":   hiveShown,
		"beeline": "+----+\n| createtab_stmt |\n+----+\n| " + strings.ReplaceAll(hiveShown, "\n", "   |\n| ") + " |\n+----+\n21 rows selected (0.1 seconds)",
		"typed": `use ods; create table if not exists users(id string, --编号
			key boolean,　at timestamp,) partitioned by(dt string) row format delimited fields terminated by "\t" escaped by '\\'
			lines terminated by '\n' null defined as '' tblproperties("skip.header.line.count"="1");
			load data local inpath '/a' into table users; alter table users add partition (dt='1') location '/b';`,
	} {
		got := parse(t, text, "")
		want := delimited.Options{Delimiter: "\t", Escape: `\`, Null: []string{""}, Header: "yes"}
		if got.Database != "ods" || got.Name != "users" || !got.Hive || describe(got.Columns) != "id STRING, key BOOLEAN, at DATETIME" ||
			describe(got.Partitions) != "dt STRING" || !reflect.DeepEqual(got.Text, want) || got.Columns[2].Type.MySQL != "" {
			t.Errorf("%s: %+v", name, got)
		}
	}
}

func TestHiveTextOptions(t *testing.T) {
	null := []string{`\N`}
	for clauses, want := range map[string]delimited.Options{
		"":              {Null: null},
		"stored as orc": {},
		`row format delimited fields terminated by '\001' null defined as '\N'`:                      {Delimiter: "\x01", Null: null},
		`row format delimited fields terminated by '\u0001' collection items terminated by ','`:      {Delimiter: "\x01", Null: null},
		`row format serde 'a.OpenCSVSerde' with serdeproperties ('separatorChar'=';')`:               {Delimiter: ";", Enclose: `"`},
		`row format serde 'a.MultiDelimitSerDe' with serdeproperties ('field.delim'='||')`:           {Delimiter: "||", Null: null},
		`row format delimited fields terminated by ',' tblproperties ('skip.header.line.count'='0')`: {Delimiter: ",", Null: null},
	} {
		if got := parse(t, "create table t (a string) "+clauses, "").Text; !reflect.DeepEqual(got, want) {
			t.Errorf("%s: %#v", clauses, got)
		}
	}
}

func TestSparkStatement(t *testing.T) {
	got := parse(t, "CREATE TABLE spark_catalog.dw.t (id BIGINT, dt STRING) USING parquet PARTITIONED BY (dt)", "")
	if got.Database != "dw" || describe(got.Columns) != "id BIGINT" || describe(got.Partitions) != "dt STRING" {
		t.Errorf("%+v", got)
	}
}

func TestChoiceAmongTables(t *testing.T) {
	const dump = "create table a.loan_1 (id int primary key); create table a.loan_2 (id int primary key); create table b.loan_1 (x int);"
	for name, want := range map[string]string{"loan_2": "a.loan_2", "b.loan_1": "b.loan_1", "a.loan_*": "a.loan_1"} {
		if got := parse(t, dump, name); got.Database+"."+got.Name != want {
			t.Errorf("%s: %+v", name, got)
		}
	}
	for name, want := range map[string]string{"": "say which with --table", "user": "but not user", "loan_1": "columns differ"} {
		if _, err := Parse([]byte(dump), name); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%q: %v", name, err)
		}
	}
}

var refusals = map[string]string{
	"":                                  "no CREATE TABLE",
	"create table t like u":             "no CREATE TABLE",
	"create table t (a int,\nb int":     "cut off",
	"create table t (a int\nb int)":     "line 2: a comma is missing after column a",
	"create table t (a string，b int)":   "a comma is missing",
	"create table t (a int comment 'x)": "never closed",
	"create table t (a int,\nb money)":  `line 2: column b has the type "money"`,
	"create table t (a map<int,int>)":   "nested type MAP",
	"create table t (a decimal(2,3))":   "parameters",
	"create table t (a int, A int)":     "two columns",
	"create table t ()":                 "0 columns",

	"create table t (a int, primary key (b))":                                "names b",
	"create table t (a int); alter table t add column b int":                 "ALTER TABLE",
	"create table t (a int); alter table t modify a bigint":                  "ALTER TABLE",
	"create table t (a string) tblproperties ('skip.footer.line.count'='1')": "footer",
	"create table t (a string) row format delimited lines terminated by ';'": "LF or CRLF",
}

func TestRefusals(t *testing.T) {
	for text, want := range refusals {
		if _, err := Parse([]byte(text), ""); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s: %v, want %q", text, err, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add(sql(hiveShown))
	for _, text := range mysqlSpellings() {
		f.Add(sql(text))
	}
	for text := range refusals {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if got, err := Parse([]byte(text), "loan"); err == nil && (got.Columns.Check() != nil || got.Text.Check() != nil) {
			t.Errorf("accepted %+v", got)
		}
	})
}
