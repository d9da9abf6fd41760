"""The Spark that dayclose and its peer both run on: one process with all cores, installed by realtest/setup.sh."""

from pathlib import Path

from cases import CACHE
from servers import install

SETTINGS = """spark.master local[*]
spark.driver.memory 4g
spark.driver.host 127.0.0.1
spark.driver.bindAddress 127.0.0.1
spark.ui.enabled false
spark.local.dir {work}
spark.sql.warehouse.dir {work}/warehouse
spark.hadoop.hive.exec.scratchdir {work}/scratch
spark.hadoop.javax.jdo.option.ConnectionURL jdbc:derby:memory:metastore;create=true
spark.driver.extraJavaOptions -Dderby.stream.error.file={work}/derby.log
"""


def spark_sql() -> Path:
    return next(CACHE.glob("spark/lib/*/site-packages/pyspark")) / "bin/spark-sql"


def prepare(work: Path) -> dict[str, str]:
    """Installs and configures Spark, and returns the environment in which spark-sql finds it."""
    install("spark")
    (work / "spark-defaults.conf").write_text(SETTINGS.format(work=work))
    return {"SPARK_HOME": str(spark_sql().parent.parent), "SPARK_CONF_DIR": str(work), "SPARK_LOCAL_IP": "127.0.0.1"}


def start_up() -> list[str]:
    """A session that does nothing but start, run one task and stop."""
    return [str(spark_sql()), "-e", "SELECT id FROM range(0, 1, 1, 1)"]
