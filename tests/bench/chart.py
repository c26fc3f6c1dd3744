"""The benchmark's chart: a bar for each program, the shortest first."""
from xml.sax.saxutils import escape

ROW, LABELS, BARS, WIDTH = 20, 200, 420, 700
OURS, THEIRS = "#1f6fb2", "#9aa3ab"


def draw(results):
    """`results` maps a workload to the seconds of each program. The two documents are drawn."""
    parts, y = [], 0
    for workload in [name for name in ("records", "crawl") if name in results]:
        seconds = results[workload]
        y += ROW * 1.5
        parts.append(f'<text x="10" y="{y}" font-weight="bold">{workload}.xml, seconds</text>')
        for name, taken in sorted(seconds.items(), key=lambda item: item[1]):
            y += ROW
            width = BARS * taken / max(seconds.values())
            colour = OURS if name.startswith("xmlenrich") else THEIRS
            parts.append(
                f'<text x="{LABELS - 8}" y="{y}" text-anchor="end">{escape(name)}</text>'
                f'<rect x="{LABELS}" y="{y - 12}" width="{width:.1f}" height="15" fill="{colour}"/>'
                f'<text x="{LABELS + width + 6:.1f}" y="{y}">{taken:.3f}</text>')
    return (f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{y + ROW}" '
            'font-family="sans-serif" font-size="12">\n'
            '<rect width="100%" height="100%" fill="white"/>\n' + "\n".join(parts) + "\n</svg>\n")
