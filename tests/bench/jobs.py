"""The sets of jobs, and those that are single steps."""

from dataclasses import replace

import inputs
import whole_jobs
from inputs import LOG, ORDERS, Input
from job import CORES, TWICE, Goal, Job, append, group, prefer, with_clickhouse

CARD_PER_ROW = 200  # bytes of a GPU's memory with which the spilling jobs need not spill


def sort_table(name: str, keys: str, gnu: str = "", source: Input = ORDERS) -> Job:
    """KEYS is a comma list of column names, all of which a final :r reverses."""
    reverse = ":r" if keys.endswith(":r") else ""
    columns = keys.removesuffix(":r").split(",")
    recipes = {
        "duckdb": "FROM t ORDER BY " + ", ".join(c + " DESC" * bool(reverse) for c in columns),
        "polars": f"t.sort({columns}, descending={bool(reverse)})",
    }
    if gnu:
        recipes["sort"] = f"-s -t, {gnu}"
    command = "gsort " + " ".join(f"-k {column}{reverse}" for column in columns)
    names = [column for column, _ in source.columns]
    return Job(name, source, command, recipes, ties=tuple(map(names.index, columns)))


def sort_lines(name: str, source: Input) -> Job:
    recipes = {"duckdb": "FROM t ORDER BY line", "polars": "t.sort('line')", "sort": ""}
    return Job(name, source, "gsort", recipes)


def totals(name: str, key: str, source: Input = ORDERS, mash: str = "") -> Job:
    ours, polars = "-a sum:amount -a count", "c.amount.sum(), pl.len()"
    return group(name, key, ours, "sum(amount), count(*)", polars, mash, source)


def running_sum(name: str, source: Input = ORDERS) -> Job:
    """DuckDB streams a window with no ORDER BY, in the order of the file."""
    recipes = {
        "polars": "t.with_columns(r=c.amount.cum_sum())",
        "duckdb": "SELECT *, sum(amount) OVER (ROWS UNBOUNDED PRECEDING) FROM t",
    }
    return Job(name, source, "gscan -a sum:amount", recipes)


def array(name: str, source: Input, command: str, expression: str, result: str = "Q") -> Job:
    return Job(name, source, command, {"cupy": expression, "numpy": expression}, result=result)


SO_FAR = "ORDER BY id ROWS UNBOUNDED PRECEDING"
SORT = sort_table("sort-number", "amount", "-k4,4n")
LINES = sort_lines("sort-lines", LOG)
GROUPS = totals("groups", "account", mash="sum amount count amount")
SCAN = running_sum("running-sum")
RANK = append("rank", "grank -k amount", "rank() OVER (ORDER BY amount)", ["c.amount.rank('min')"])


def goals() -> list[Job]:
    medians = group(
        "medians",
        "city",
        "-a median:amount",
        "median(amount::DOUBLE)",
        "c.amount.median()",
        "median amount",
    )
    billion = Job(
        "billion-rows",
        inputs.BRC,
        "greduce-by-key -t';' -G1 -a min,mean,max:2 --order key",
        {
            "polars": "t.group_by('station').agg(low=c.degrees.min(), mean=c.degrees.mean(),"
            " high=c.degrees.max()).sort('station')",
            "duckdb": "SELECT station, min(degrees), avg(degrees), max(degrees) FROM t"
            " GROUP BY station ORDER BY station",
            "datamash": "-s -g 1 min 2 mean 2 max 2",
        },
    )
    by_key = append(
        "running-sum-by-key",
        "gscan -G account -a sum:amount",
        f"sum(amount) OVER (PARTITION BY account {SO_FAR})",
        ["c.amount.cum_sum().over('account')"],
    )
    two_keys = sort_table("sort-text-number", "city,ts", "-k3,3 -k6,6n")
    exact_median = medians.recipes["duckdb"].replace("median(", "quantileExactInclusive(0.5)(")
    ratios = [
        (with_clickhouse(SORT), 12),
        (with_clickhouse(replace(SORT, name="sort-to-file", to_file=True)), 12),
        (with_clickhouse(prefer("polars", two_keys)), 20),
        (with_clickhouse(prefer("polars", LINES)), 12),
        (with_clickhouse(GROUPS), 7),
        (with_clickhouse(prefer("duckdb", medians), exact_median), 6),
        (with_clickhouse(billion), 11),
        (with_clickhouse(SCAN, f"SELECT *, sum(amount) OVER ({SO_FAR}) FROM t ORDER BY id"), 9),
        (with_clickhouse(by_key), 13),
        (with_clickhouse(prefer("duckdb", RANK)), 20),
        (array("binary-sort", inputs.U64, "gsort -B u64", "xp.sort(a)"), 15),
        (array("binary-scan", inputs.U32, "gscan -B u32", "a.cumsum(dtype='u8')"), 20),
    ]
    pipes = replace(SORT, name="pipes", via="pipe", goal=Goal(gpu_seconds=4.5))
    jobs = [replace(job, goal=Goal(gpu=ratio, cpu=3, floors=1.1)) for job, ratio in ratios]
    return [*jobs, pipes]


def sort(scale: float) -> list[Job]:
    def like_gnu(name: str, source: Input, options: str = "") -> Job:
        return Job(name, source, f"gsort {options}", {"sort": options}, Goal(gpu=3, cpu=3))

    tenth_of_log = max(1024, round(230_000 * scale))
    return [
        like_gnu("sort-V", inputs.VERSIONS, "-V"),
        like_gnu("sort-g", inputs.NUMBERS, "-g"),
        like_gnu("sort-u", inputs.NAMES, "-u"),
        replace(like_gnu("sort-en_US", inputs.NAMES), locale="en_US.UTF-8", goal=Goal(4, 4)),
        like_gnu("sort-prefixes", inputs.PREFIX),
        like_gnu("sort-spill", LOG, f"-S {tenth_of_log}K"),
    ]


def scans() -> list[Job]:
    return [
        append(
            "scan-several",
            "gscan -a min,max,mean:amount",
            ", ".join(f"{op}(amount) OVER ({SO_FAR})" for op in ("min", "max", "avg")),
            ["c.amount.cum_min()", "c.amount.cum_max()", "c.amount.cum_sum() / c.id.cum_count()"],
        ),
        append(
            "scan-exclusive",
            "gscan -x -a sum:amount",
            f"sum(amount) OVER ({SO_FAR}) - amount",
            ["c.amount.cum_sum().shift(fill_value=0)"],
        ),
        append(
            "scan-backward",
            "gscan -r -a sum:amount",
            "sum(amount) OVER (ORDER BY id DESC ROWS UNBOUNDED PRECEDING)",
            ["c.amount.cum_sum(reverse=True)"],
        ),
        append(
            "scan-runs",
            "gscan -G account --runs -a sum:amount",
            f"sum(amount) OVER (PARTITION BY account {SO_FAR})",
            ["c.amount.cum_sum().over(c.account.rle_id())"],
            inputs.RUNS,
        ),
        append(
            "scan-reset",
            "gscan --reset qty -a sum:amount",
            "",
            ["c.amount.cum_sum().over(c.qty.cum_sum())"],
            inputs.RUNS,
        ),
        append(
            "scan-delta",
            "gscan -G city -a delta:ts",
            "ts - lag(ts) OVER (PARTITION BY city ORDER BY id)",
            ["c.ts.diff().over('city')"],
        ),
        append(
            "scan-expression",
            "gscan -a 'sum:(amount*qty)'",
            f"sum(amount * qty) OVER ({SO_FAR})",
            ["(c.amount * c.qty).cum_sum()"],
        ),
    ]


def reductions() -> list[Job]:
    def by_city(name: str, ours: str, sql: str, polars: str, mash: str = "") -> Job:
        return group(f"reduce-{name}", "city", f"-a {ours}", sql, polars, mash)

    top = {
        "polars": "t.group_by('account').agg(c.amount.sum()).top_k(10, by='amount')"
        ".sort('amount', descending=True)",
        "duckdb": "SELECT account, sum(amount) s FROM t GROUP BY account ORDER BY s DESC LIMIT 10",
    }
    folded = {
        "polars": "t.group_by(c.city.str.to_lowercase()).len().sort('city')",
        "duckdb": "SELECT lower(city) k, count(*) FROM t GROUP BY k ORDER BY k",
    }
    runs = totals("reduce-runs", "account", inputs.RUNS)
    return [
        by_city("expression", "'sum:(amount*qty)'", "sum(amount * qty)", "(c.amount*c.qty).sum()"),
        by_city(
            "variance",
            "var,sd:amount",
            "var_samp(amount), stddev_samp(amount)",
            "var=c.amount.var(), sd=c.amount.std()",
            "svar amount sstdev amount",
        ),
        by_city(
            "quantiles",
            "p90,p99:amount",
            "quantile_cont(amount::DOUBLE, 0.9), quantile_cont(amount::DOUBLE, 0.99)",
            "p90=c.amount.quantile(0.9, 'linear'), p99=c.amount.quantile(0.99, 'linear')",
            "perc:90 amount perc:99 amount",
        ),
        by_city(
            "distinct",
            "nunique:account",
            "count(DISTINCT account)",
            "c.account.n_unique()",
            "countunique account",
        ),
        replace(
            by_city("mode", "mode:account", "mode(account)", "c.account.mode().first()"),
            source=inputs.HOT,
        ),
        by_city(
            "first-last",
            "first,last:account",
            "arg_min(account, id), arg_max(account, id)",
            "first=c.account.first(), last=c.account.last()",
        ),
        by_city("argmax", "argmax:amount", "arg_max(id, amount)", "c.id.get(c.amount.arg_max())"),
        by_city("bits", "xor:ts", "bit_xor(ts)", "c.ts.bitwise_xor()"),
        group(
            "reduce-list",
            "account",
            "-a list:city",
            "string_agg(city, ',' ORDER BY id)",
            "c.city.str.join(',')",
        ),
        totals("reduce-two-keys", "city,qty"),
        replace(
            runs,
            command="greduce-by-key -G account --runs -a sum:amount -a count",
            recipes={**runs.recipes, "datamash": "-g account sum amount count amount"},
        ),
        Job("reduce-top", ORDERS, "greduce-by-key -G account -a sum:amount --top 10", top),
        Job("reduce-fold-case", ORDERS, "greduce-by-key -G city -f --order key", folded),
    ]


def ranks() -> list[Job]:
    best = {
        "polars": "t.with_columns(r=c.amount.rank('min', descending=True).over('city'))"
        ".filter(c.r <= 3)",
        "duckdb": "SELECT *, rank() OVER (PARTITION BY city ORDER BY amount DESC) r FROM t"
        " QUALIFY r <= 3 ORDER BY id",
    }
    methods = append(
        "rank-methods",
        "grank -k amount -a dense,cume",
        "dense_rank() OVER (ORDER BY amount), cume_dist() OVER (ORDER BY amount)",
        ["c.amount.rank('dense')", "c.amount.rank('max') / pl.len()"],
    )
    keys = append(
        "rank-keys",
        "grank -k qty -k amount",
        "rank() OVER (ORDER BY qty, amount)",
        ["pl.struct('qty', 'amount').rank('min')"],
    )
    return [
        prefer("duckdb", methods),
        prefer("duckdb", keys),
        append(
            "rank-groups",
            "grank -G city -k amount",
            "rank() OVER (PARTITION BY city ORDER BY amount)",
            ["c.amount.rank('min').over('city')"],
        ),
        Job("rank-limit", ORDERS, "grank -G city -k amount:r --limit 3", best),
    ]


def arrays() -> list[Job]:
    offsets = "xp.concatenate((xp.zeros(1, 'u8'), a.cumsum(dtype='u8')))"
    column = {"polars": "t.select(c.qty.cast(pl.Int64).cum_sum())"}
    return [
        array("binary-offsets", inputs.U32, "gscan -B u32 --offsets", offsets),
        array("binary-float-scan", inputs.F64, "gscan -B f64", "a.cumsum()", "d"),
        array("binary-float-sum", inputs.F64, "greduce-by-key -B f64 -a sum:1", "a.sum()", "d"),
        array("binary-float-sort", inputs.F64, "gsort -B f64", "xp.sort(a)", "d"),
        array("binary-index", inputs.U64, "gsort -B u64 --index", "a.argsort()"),
        Job(
            "table-to-array",
            ORDERS,
            "gscan -a sum:qty --only --to raw --out-type i64",
            column,
            result="q",
        ),
    ]


def cliffs() -> list[Job]:
    shapes = (inputs.QUOTED, inputs.WIDE, inputs.FLOATS)
    variants = [
        (
            SORT,
            [
                *(sort_table(f"sort-{s.kind}", "amount", source=s) for s in shapes),
                sort_table("sort-hot-key", "account", source=inputs.HOT),
                sort_table("sort-sorted", "id"),
                sort_table("sort-reversed", "id:r"),
                sort_table("sort-all-equal", "amount", source=inputs.EQUAL),
            ],
        ),
        (LINES, [sort_lines("sort-lines-1KB-prefix", inputs.PREFIX)]),
        (
            GROUPS,
            [
                *(totals(f"groups-{s.kind}", "account", s) for s in shapes),
                totals("groups-hot-key", "account", inputs.HOT),
                totals("groups-1", "account", inputs.EQUAL),
                totals("groups-99", "qty"),
                totals("groups-400", "city"),
                totals("groups-40000", "city,qty"),
                totals("groups-every-row", "id"),
            ],
        ),
        (SCAN, [running_sum(f"running-sum-{s.kind}", s) for s in shapes]),
    ]
    headline = {job.name: job for job in goals()}
    jobs = []
    for plain, others in variants:
        goal = replace(TWICE, plain=plain.name)
        jobs += [headline[plain.name], *(replace(job, goal=goal) for job in others)]
    return jobs


def spills(scale: float) -> list[Job]:
    """Each job in memory, and then with a tenth of the host's bytes or the card's that it takes."""
    named = {job.name: job for job in goals() + scans() + cliffs()}
    per_row = {
        "groups-every-row": 125,
        "medians": 52,
        "rank": 113,
        "sort-number": 90,
        "scan-backward": 65,
    }
    needs = {name: ORDERS.rows * scale * size for name, size in per_row.items()}
    needs["groups"] = 60e6 + 70e6 * CORES  # each has a table of all the accounts
    jobs = []
    for name, need in needs.items():
        job, memory = named[name], max(1024, round(need / 10 / 1024))
        command = f"{job.command} -S {memory}K"
        jobs += [job, Job(f"{name}-spill", ORDERS, command, {}, Goal(plain=name))]
    card = round(ORDERS.rows * scale * CARD_PER_ROW / 10)
    for name in ("groups-every-row", "medians", "rank", "sort-number"):
        command = named[name].command
        jobs.append(Job(f"{name}-card", ORDERS, command, {}, Goal(plain=name), card=card))
    return jobs


def small() -> list[Job]:
    def cut(job: Job, rows: int, goal: Goal) -> Job:
        job = prefer("datamash", job) if "datamash" in job.recipes else job
        job = prefer("sort", job) if "sort" in job.recipes else job
        return replace(job, name=f"{job.name}-{rows}", source=job.source.fixed(rows), goal=goal)

    return [
        *(cut(job, 1000, Goal(lag=0.001)) for job in (LINES, SORT)),
        *(cut(job, 100_000, TWICE) for job in (LINES, SORT, GROUPS, SCAN, RANK)),
    ]


def sizes(scale: float) -> list[Job]:
    """From 1 KB to SCALE times 15 GB."""
    labels = {"1KB": 1e3, "1MB": 1e6, "10MB": 1e7, "100MB": 1e8, "300MB": 3e8}
    labels |= {"1GB": 1e9, "2GB": 2e9, "5GB": 5e9, "15GB": 15e9}
    return [
        Job(f"{job.name}-{label}", ORDERS.fixed(int(size / 50)), job.command, {}, Goal(auto=True))
        for job in (SORT, GROUPS, SCAN)
        for label, size in labels.items()
        if size <= 15e9 * scale
    ]


def job_sets(scale: float) -> dict[str, list[Job]]:
    return {
        "goals": goals(),
        "sort": sort(scale),
        "operations": scans() + reductions() + ranks() + arrays(),
        "questions": whole_jobs.questions(),
        "windows": whole_jobs.windows(),
        "h2o": whole_jobs.h2o(scale),
        "cliffs": cliffs(),
        "spills": spills(scale),
        "files": whole_jobs.files(),
        "small": small(),
        "sizes": sizes(scale),
    }
