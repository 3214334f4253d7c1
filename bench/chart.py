"""Draw times as an SVG bar chart with a logarithmic axis."""

import math

Bars = dict[str, float]  # seconds, by what took them

COLORS = ["#d9822b", "#2b6cb0", "#8a94a0"]
LEFT, DECADE, BAR = 120, 130, 16  # pixels
LOWEST, HIGHEST = -3, 2  # powers of ten


def place(seconds: float) -> float:
    return LEFT + DECADE * (math.log10(seconds) - LOWEST)


def text(x: float, y: float, words: str, anchor: str = "start") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}">{words}</text>'


def draw(groups: dict[str, Bars]) -> str:
    step = (len(COLORS) + 1) * BAR
    width, bottom = place(10**HIGHEST) + 50, step * len(groups) + BAR
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width:.0f}" height="{bottom + 2 * BAR}"'
        ' font-family="sans-serif" font-size="12">',
        '<rect width="100%" height="100%" fill="white"/>',
    ]
    for power in range(LOWEST, HIGHEST + 1):
        x = place(10**power)
        parts.append(f'<path d="M{x:.0f} {BAR // 2}V{bottom}" stroke="#e2e5e9"/>')
        parts.append(text(x, bottom + BAR, f"{10**power:g} s", "middle"))
    for group, (name, bars) in enumerate(groups.items()):
        top = BAR + group * step
        parts.append(text(LEFT - 10, top + 1.7 * BAR, name, "end"))
        for row, (label, seconds) in enumerate(bars.items()):
            y, end = top + row * BAR, place(seconds)
            parts.append(
                f'<rect x="{LEFT}" y="{y}" width="{end - LEFT:.0f}" height="{BAR - 2}"'
                f' fill="{COLORS[row]}"/>'
            )
            parts.append(text(end + 5, y + 0.7 * BAR, f"{label}, {seconds:.2g} s"))
    return "\n".join([*parts, "</svg>", ""])
