"""Draws the results as an SVG, on a logarithmic scale."""

from html import escape
from math import ceil, floor, log10

from benchmarks.timing import Result, figure

_LABEL_WIDTH, _PLOT_WIDTH, _ROW_HEIGHT, _TOP = 380, 480, 20, 44
_LEGEND = "Times as fast as the peer. Bar: mean. Dots: workloads."


class _Axis:
    """It spans whole powers of ten that hold every workload, so that no loss is cut short."""

    def __init__(self, results: list[Result]) -> None:
        powers = [0, *(log10(ratio) for result in results for ratio in result.ratios.values())]
        self._low, self._high = floor(min(powers)), max(ceil(max(powers)), 1)
        self.ticks = [10**power for power in range(self._low, self._high + 1)]

    def x(self, ratio: float) -> float:
        share = (log10(ratio) - self._low) / (self._high - self._low)
        return round(_LABEL_WIDTH + share * _PLOT_WIDTH, 1)


def _row(result: Result, y: int, axis: _Axis) -> list[str]:
    left, right = sorted((axis.x(1), axis.x(result.mean)))
    colour = "#2a78c2" if result.mean >= 1 else "#d2691e"
    label = escape(f"{result.label} ({result.peer})")
    return [
        f'<text x="{_LABEL_WIDTH - 8}" y="{y + 4}" text-anchor="end">{label}</text>',
        f'<rect x="{left}" y="{y - 6}" width="{right - left:.1f}" height="12" fill="{colour}"/>',
        *(
            f'<circle cx="{axis.x(each)}" cy="{y}" r="2" opacity=".5"/>'
            for each in result.ratios.values()
        ),
        f'<text x="{_LABEL_WIDTH + _PLOT_WIDTH + 8}" y="{y + 4}">{figure(result.mean)}</text>',
    ]


def draw(results: list[Result]) -> str:
    height = _TOP + _ROW_HEIGHT * len(results)
    size = f'width="{_LABEL_WIDTH + _PLOT_WIDTH + 50}" height="{height}"'
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="12">',
        f'<rect {size} fill="white"/>',
        f'<text x="8" y="14">{_LEGEND}</text>',
    ]
    axis = _Axis(results)
    for tick in axis.ticks:
        parts.append(f'<path d="M{axis.x(tick)} 34V{height}" stroke="#ddd"/>')
        parts.append(f'<text x="{axis.x(tick)}" y="30" text-anchor="middle">{tick}</text>')
    for index, result in enumerate(results):
        parts += _row(result, _TOP + _ROW_HEIGHT * index, axis)
    return "\n".join([*parts, "</svg>\n"])
