"""A Spark job that ranks lock classes across a fleet's captures.

    spark-submit fleet.py OUTPUT CAPTURE...

Each executor needs plockan on its PATH, and must see the captures and OUTPUT under the same paths
as the driver. OUTPUT must be new. It gets the waits of each capture, and ranking.csv.
"""
import csv
import os
import subprocess
import sys

from pyspark.sql import SparkSession

RANKING = """
    SELECT class, sum(wait_ns) AS wait_total_ns, count(*) AS contended,
           max(wait_ns) AS wait_max_ns, count(DISTINCT host) AS hosts,
           count(DISTINCT recording) AS recordings
    FROM waits WHERE state = 'completed'
    GROUP BY class ORDER BY wait_total_ns DESC, class
"""
COLUMNS = "host STRING, recording STRING, class STRING, state STRING, wait_ns BIGINT"


def export(job):
    """Runs on an executor. A task that is tried again replaces its file whole."""
    capture, folder = job
    subprocess.run(["plockan", "export", "--jobs", "1", "--tables", "waits", "--format", "jsonl",
                    "--compress", "--output", folder, capture], check=True)
    return "file://" + os.path.join(folder, "waits.jsonl.gz")


def main(output, captures):
    os.makedirs(output)
    jobs = [(capture, os.path.join(output, str(number))) for number, capture in enumerate(captures)]
    spark = SparkSession.builder.appName("plockan fleet").getOrCreate()
    files = spark.sparkContext.parallelize(jobs, len(jobs)).map(export).collect()
    spark.read.schema(COLUMNS).json(files, mode="FAILFAST").createOrReplaceTempView("waits")
    ranking = spark.sql(RANKING).cache()
    ranking.show(truncate=False)
    with open(os.path.join(output, "ranking.csv"), "w", newline="", encoding="utf-8") as file:
        csv.writer(file, lineterminator="\n").writerows([ranking.columns, *ranking.collect()])
    spark.stop()


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    main(os.path.abspath(sys.argv[1]), [os.path.abspath(path) for path in sys.argv[2:]])
