"""A bar chart of speed-ups, as SVG that suits light and dark pages."""

import math

WIDTH, LABELS, ROW, TOP = 720, 200, 18, 44


def chart(title, groups):
    """`groups` has a dictionary of speed-ups for each. The scale is logarithmic, around 1."""
    ratios = [ratio for group in groups for ratio in group.values()]
    low, high = min(-1, math.floor(math.log2(min(ratios)))), math.ceil(math.log2(max(*ratios, 2)))

    def x(ratio):
        return round(LABELS + (math.log2(ratio) - low) / (high - low) * (WIDTH - LABELS - 50), 1)

    bars, y = [], TOP
    for group in groups:
        for name, ratio in group.items():
            left, right = sorted([x(1), x(ratio)])
            colour = "#3b7de8" if ratio >= 1 else "#d9822b"
            bars += [
                _text(LABELS - 10, y + 11, name, "end"),
                f'<path d="M{left} {y}H{right}v14H{left}z" fill="{colour}"/>',
                _text(right + 5, y + 11, f"{ratio:.2f}"),
            ]
            y += ROW
        y += ROW // 2
    grid = [
        f'<path d="M{x(2**power)} {TOP - 4}V{y}" stroke="#888" opacity="{0.25 if power else 1}"/>'
        + _text(x(2**power), TOP - 9, f"{2**power}x", "middle")
        for power in range(low, high + 1)
    ]
    start = f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{y}" fill="#7a828e" '
    start += 'font-family="sans-serif" font-size="12">'
    return "\n".join([start, _text(WIDTH / 2, 14, title, "middle"), *grid, *bars, "</svg>", ""])


def _text(x, y, text, anchor="start"):
    return f'<text x="{x:g}" y="{y}" text-anchor="{anchor}">{text}</text>'
