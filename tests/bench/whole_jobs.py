"""Jobs as users bring them, and the group-by questions of duckdblabs/db-benchmark."""

from dataclasses import replace

import inputs
from inputs import H2O, ORDERS, Input
from job import TWICE, Goal, Job, append, group, with_clickhouse

MONTH = 30 * 86400


def questions() -> list[Job]:
    def by_time(
        name: str, source: Input, width: str, sql: str, polars: str, clickhouse: str = ""
    ) -> Job:
        def query(key: str) -> str:
            return f"SELECT {key} k, sum(amount) FROM t GROUP BY k ORDER BY k"

        recipes = {
            "duckdb": query(sql),
            "polars": f"t.group_by(k={polars}).agg(c.amount.sum()).sort('k')",
        }
        command = f"greduce-by-key -G 'bin(ts,{width})' -a sum:amount --order key"
        return with_clickhouse(
            Job(name, source, command, recipes, Goal(5, 4)), clickhouse and query(clickhouse)
        )

    condition = "qty >= 50 and city < 'm'"
    filtered = {
        "polars": "t.filter(c.qty >= 50, c.city < 'm').group_by('city').agg(c.amount.sum())"
        ".sort('city')",
        "duckdb": f"SELECT city, sum(amount) FROM t WHERE {condition} GROUP BY city ORDER BY city",
    }
    command = f'greduce-by-key --where "{condition}" -G city -a sum:amount --order key'
    return [
        with_clickhouse(Job("filtered-sum", ORDERS, command, filtered, Goal(6, 4))),
        by_time(
            "sum-by-day",
            ORDERS,
            "1d",
            "DATE '1970-01-01' + (ts // 86400)::INTEGER",
            "(c.ts // 86400).cast(pl.Date)",
            "toDate(intDiv(ts, 86400))",
        ),
        by_time("sum-by-month", inputs.DATED, "1mo", "left(ts, 7)", "c.ts.str.head(7)"),
    ]


def files() -> list[Job]:
    def by_city(name: str, source: Input, goal: Goal) -> Job:
        job = group(name, "city", "-a sum:amount", "sum(amount)", "c.amount.sum()", source=source)
        return with_clickhouse(replace(job, goal=goal))

    return [
        by_city("gzip-files", replace(ORDERS, packing="gzip", files=32), Goal(3, 3)),
        by_city("bgzf", replace(ORDERS, packing="bgzf"), Goal(3, 3)),
        by_city("gzip-stream", replace(ORDERS, packing="gzip", rows=10**7), TWICE),
        by_city("many-files", replace(ORDERS, files=2000), Goal(5, 4)),
    ]


def windows() -> list[Job]:
    """In a small sample of the orders an account has few rows, so answers are checked on HOT."""
    rows = append(
        "moving-mean-rows",
        "gscan -G account --window 7 -a mean:amount",
        "avg(amount) OVER (PARTITION BY account ORDER BY id ROWS 6 PRECEDING)",
        ["c.amount.rolling_mean(7, min_samples=1).over('account')"],
    )
    days = append(
        "moving-mean-days",
        f"gscan -G account -k ts --range {MONTH} -a mean:amount",
        f"avg(amount) OVER (PARTITION BY account ORDER BY ts RANGE {MONTH - 1} PRECEDING)",
        [f"c.amount.rolling_mean_by('ts', '{MONTH}i').over('account')"],
    )
    total = "sum(amount) OVER (PARTITION BY city)"
    share = append(
        "share-of-total",
        "gscan -G city --whole -a sum:amount=total -a '(amount/total)=share'",
        f"{total}, amount::DOUBLE / {total}",
        ["c.amount.sum().over('city')", "c.amount / c.amount.sum().over('city')"],
    )
    pipeline = Job(
        "pipeline",
        ORDERS,
        "gsort -k ts | gscan -G account -a sum:amount=balance"
        " | greduce-by-key -G account -a max:balance --order key",
        {
            "polars": "t.sort('ts', maintain_order=True).group_by('account')"
            ".agg(c.amount.cum_sum().max()).sort('account')",
            "duckdb": "SELECT account, max(balance) FROM (SELECT account, sum(amount) OVER"
            " (PARTITION BY account ORDER BY ts, id ROWS UNBOUNDED PRECEDING) balance FROM t)"
            " GROUP BY account ORDER BY account",
        },
    )
    goals = [(rows, Goal(8, 5)), (days, Goal(8, 5)), (share, Goal(7, 4)), (pipeline, Goal(3.5, 3))]
    return [with_clickhouse(replace(job, goal=goal, checked_on=inputs.HOT)) for job, goal in goals]


def h2o(scale: float) -> list[Job]:
    def question(number: int, command: str, sql: str, polars: str, clickhouse: str = "") -> Job:
        recipes = {"polars": polars, "duckdb": sql}
        job = Job(f"h2o-{number}", H2O, command, recipes, Goal(6, 3), any_order=True)
        return with_clickhouse(job, clickhouse)

    def by(number: int, keys: str, ours: str, sql: str, polars: str, clickhouse: str = "") -> Job:
        def query(results: str) -> str:
            return f"SELECT {keys}, {results} FROM t GROUP BY {keys}"

        return question(
            number,
            f"greduce-by-key -G {keys} {ours}",
            query(sql),
            f"t.group_by({keys.split(',')}).agg({polars})",
            query(clickhouse or sql),
        )

    every_row = by(
        10,
        "id1,id2,id3,id4,id5,id6",
        "-a sum:v3 -a count",
        "sum(v3), count(*)",
        "c.v3.sum(), pl.len()",
    )
    return [
        by(1, "id1", "-a sum:v1", "sum(v1)", "c.v1.sum()"),
        by(2, "id1,id2", "-a sum:v1", "sum(v1)", "c.v1.sum()"),
        by(3, "id3", "-a sum:v1 -a mean:v3", "sum(v1), avg(v3)", "c.v1.sum(), c.v3.mean()"),
        by(4, "id4", "-a mean:v1-v3", "avg(v1), avg(v2), avg(v3)", "pl.mean('v1', 'v2', 'v3')"),
        by(5, "id6", "-a sum:v1-v3", "sum(v1), sum(v2), sum(v3)", "pl.sum('v1', 'v2', 'v3')"),
        by(
            6,
            "id4,id5",
            "-a median,sd:v3",
            "median(v3), stddev_samp(v3)",
            "median=c.v3.median(), sd=c.v3.std()",
            "quantileExactInclusive(0.5)(v3), stddevSamp(v3)",
        ),
        by(
            7,
            "id3",
            "-a max:v1=high -a min:v2=low -a '(high-low)=range' --select id3,range",
            "max(v1) - min(v2)",
            "c.v1.max() - c.v2.min()",
        ),
        question(
            8,
            "gsort -G id6 -k v3:r --limit 2 --select id6,v3",
            "SELECT id6, unnest(max(v3, 2)) FROM t GROUP BY id6",
            "t.group_by('id6').agg(c.v3.top_k(2)).explode('v3')",
            "SELECT id6, -arrayJoin(groupArraySorted(2)(-v3)) FROM t GROUP BY id6",
        ),
        by(
            9,
            "id2,id4",
            "-a corr:v1,v2=r -a '(r*r)=r2' --select id2,id4,r2",
            "pow(corr(v1, v2), 2)",
            "pl.corr('v1', 'v2') ** 2",
        ),
        every_row,
        replace(every_row, name="h2o-10-card", card=round(8e9 * scale), goal=Goal(3, 3)),
    ]
