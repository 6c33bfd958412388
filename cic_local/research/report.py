"""Scores as Markdown tables, JSON and a plot."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from cic_local.records import CATEGORIES
from cic_local.research.judge import Verdict
from cic_local.research.metrics import Estimate, Scores, by_region, score

VERSION = 1
Verdicts = Mapping[str, Sequence[Verdict]]
_RATES = ("named", "specific", "precision", "invented")


def markdown(header: Sequence[str], rows: Sequence[Sequence[object]]) -> str:
    """A table that reads as well in a terminal as rendered."""
    cells = [[" ".join(str(cell).split()).replace("|", "\\|") for cell in row] for row in (header, *rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    cells.insert(1, ["-" * width for width in widths])
    return "\n".join("| " + " | ".join(map(str.ljust, row, widths)) + " |" for row in cells)


def cell(estimate: Estimate | None) -> str:
    if estimate is None:
        return "-"
    if estimate.of is None:
        return f"{estimate.value:.2f} ({estimate.low:.2f}-{estimate.high:.2f})"
    return f"{estimate.count}/{estimate.of} {estimate.value:.0%} ({estimate.low * 100:.0f}-{estimate.high * 100:.0f})"


def as_text(systems: Verdicts, regions: bool = True) -> str:
    def rates(scores: Scores) -> list[str]:
        return [cell(getattr(scores, rate)) for rate in (*_RATES, "mean_f1")]

    overall = {name: score(verdicts) for name, verdicts in systems.items()}
    header = [*_RATES, "category F1"]
    rows = [[name, *rates(s), s.identity_claims, s.elements_left_out] for name, s in overall.items()]
    parts = ["Overall, with 95% intervals", markdown(["system", *header, "identity", "left out"], rows)]
    rows = [
        [name, measure, *(cell(getattr(s.categories[c], measure.lower())) for c in CATEGORIES)]
        for name, s in overall.items()
        for measure in ("match", "F1")
        if s.categories
    ]
    parts += ["Categories", markdown(["system", "measure", *CATEGORIES], rows)] if rows else []
    rows = [[region, name, *rates(s)] for name, found in systems.items() for region, s in by_region(found).items()]
    if rows and regions:
        parts += ["By region", markdown(["region", "system", *header], sorted(rows, key=lambda row: str(row[0])))]
    return "\n\n".join(parts)


def as_json(systems: Verdicts) -> dict[str, Any]:
    return {
        "version": VERSION,
        "systems": {
            name: {
                "overall": asdict(score(verdicts)),
                "regions": {region: asdict(scores) for region, scores in by_region(verdicts).items()},
                "photos": [
                    {"image": str(v.label.path), "caption": v.output.caption, "right": v.right, "wrong": v.wrong}
                    for v in verdicts
                ],
            }
            for name, verdicts in systems.items()
        },
    }


def plot_curve(curve: Mapping[float, Sequence[Verdict]], chosen: Sequence[Verdict], path: Path) -> None:
    from matplotlib.figure import Figure
    from matplotlib.ticker import PercentFormatter

    figure = Figure(figsize=(6.4, 4), layout="constrained")
    axes = figure.subplots()
    scores, fitted = {threshold: score(verdicts) for threshold, verdicts in curve.items()}, score(chosen)
    for recall, name, colour in (("named", "any term", "#0072b2"), ("specific", "a specific term", "#d55e00")):
        points = {
            t: (r.value, s.precision.value) for t, s in scores.items() if s.precision and (r := getattr(s, recall))
        }
        axes.plot([x for x, _ in points.values()], [y for _, y in points.values()], ".-", color=colour, label=name)
        for threshold in {0.1, 0.3, 0.9} & set(points) if recall == "named" else ():
            axes.annotate(f"threshold {threshold}", points[threshold], (6, 4), textcoords="offset points", fontsize=8)
        if fitted.precision and (rate := getattr(fitted, recall)):
            label = "fitted threshold" if recall == "specific" else None
            axes.plot(rate.value, fitted.precision.value, "ko", markersize=11, fillstyle="none", label=label)
    axes.set(xlabel="Photos named (recall)", ylabel="Names that are right (precision)", xlim=(0, 1), ylim=(0, 1.06))
    axes.set_title("Cross-validated precision and recall")
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter(PercentFormatter(1))
    axes.grid(alpha=0.3)
    axes.legend(loc="lower left")
    figure.savefig(path, dpi=120)
