"""Draws the results as an SVG, on a logarithmic scale."""

from html import escape
from math import log10

from benchmarks.timing import Result, figure

_LABEL_WIDTH, _PLOT_WIDTH, _ROW_HEIGHT, _TOP = 340, 480, 20, 44
_LOWEST, _HIGHEST = 0.3, 300
_LEGEND = "Times as fast as the peer. Bar: mean. Dots: workloads. Red: target."


def _x(ratio: float) -> float:
    share = log10(min(max(ratio, _LOWEST), _HIGHEST) / _LOWEST) / log10(_HIGHEST / _LOWEST)
    return round(_LABEL_WIDTH + share * _PLOT_WIDTH, 1)


def _row(result: Result, y: int) -> list[str]:
    left, right = sorted((_x(1), _x(result.mean)))
    colour = "#2a78c2" if result.mean >= 1 else "#d2691e"
    label = escape(f"{result.label} ({result.peer})")
    return [
        f'<text x="{_LABEL_WIDTH - 8}" y="{y + 4}" text-anchor="end">{label}</text>',
        f'<rect x="{left}" y="{y - 6}" width="{right - left:.1f}" height="12" fill="{colour}"/>',
        *(
            f'<circle cx="{_x(each)}" cy="{y}" r="2" opacity=".5"/>'
            for each in result.ratios.values()
        ),
        f'<path d="M{_x(result.target or 1)} {y - 8}v16" stroke="#c00" stroke-width="2"/>',
        f'<text x="{_x(_HIGHEST) + 8}" y="{y + 4}">{figure(result.mean)}</text>',
    ]


def draw(results: list[Result]) -> str:
    height = _TOP + _ROW_HEIGHT * len(results)
    size = f'width="{_LABEL_WIDTH + _PLOT_WIDTH + 50}" height="{height}"'
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="12">',
        f'<rect {size} fill="white"/>',
        f'<text x="8" y="14">{_LEGEND}</text>',
    ]
    for tick in (0.3, 1, 3, 10, 30, 100, 300):
        parts.append(f'<path d="M{_x(tick)} 34V{height}" stroke="#ddd"/>')
        parts.append(f'<text x="{_x(tick)}" y="30" text-anchor="middle">{tick}</text>')
    for index, result in enumerate(results):
        parts += _row(result, _TOP + _ROW_HEIGHT * index)
    return "\n".join([*parts, "</svg>\n"])
