"""Shows a benchmark's results as a table and as a chart."""

from pathlib import Path

from bench.comparison import Result
from bench.sides import COMET, DUCKDB, LIMITED, STOCK, STOKER

BAR_CHARACTERS_PER_TIME = 2
UNITS_PER_SECOND = {"s": 1, "ms": 1000}
COLOURS = {STOCK: "#9a9a9a", STOKER: "#d9541e", LIMITED: "#f0b08c", COMET: "#5fa874", DUCKDB: "#3572b0"}


def header(sides: list[str], unit: str = "s") -> str:
    times = "".join(f"{side + ' ' + unit:>10}" for side in sides)
    speedups = "".join(f"{side + ' x':>10}" for side in sides if side != STOCK)
    return f"{'query':<20}{times}{speedups}  answers  Stoker's speed-up"


def line(result: Result, unit: str = "s") -> str:
    stock = result.seconds[STOCK]
    times = "".join(f"{seconds * UNITS_PER_SECOND[unit]:10.2f}" for seconds in result.seconds.values())
    speedups = "".join(f"{stock / seconds:10.1f}" for side, seconds in result.seconds.items() if side != STOCK)
    answers = f"{' and '.join(result.wrong_sides)} DIFFER" if result.wrong_sides else "match"
    bar = "#" * round(BAR_CHARACTERS_PER_TIME * stock / result.seconds[STOKER])
    return f"{result.query:<20}{times}{speedups}  {answers:<7}  {bar}"


def costs(result: Result) -> str:
    lines = [f"{'':<10}{'seconds':>10}{'CPU s':>10}{'GB x s':>10}{'shuffle MB':>12}"]
    for side, usage in result.usage.items():
        times = f"{usage.seconds:10.1f}{usage.cpu_seconds:10.1f}"
        lines.append(f"{side:<10}{times}{usage.gigabyte_seconds:10.1f}{usage.shuffle_megabytes:12.0f}")
    return "\n".join(lines)


def draw(results: list[Result], title: str, path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(12, 4), layout="constrained")
    axes = figure.subplots()
    sides = list(results[0].seconds)
    width = 0.8 / len(sides)
    for position, side in enumerate(sides):
        places = [index + (position - (len(sides) - 1) / 2) * width for index in range(len(results))]
        axes.bar(places, [result.seconds[side] for result in results], width, label=side, color=COLOURS[side])
    axes.set_xticks(range(len(results)), [result.query for result in results], rotation=90, fontsize="x-small")
    axes.set(title=title, ylabel="seconds")
    axes.spines[["top", "right"]].set_visible(False)
    axes.margins(x=0.01)
    figure.legend(frameon=False, loc="outside right upper")
    path.parent.mkdir(parents=True, exist_ok=True)
    figure.savefig(path, dpi=100)
