"""Draws each peer's time as a multiple of Wrenlite's."""

import matplotlib

matplotlib.use("svg")
from matplotlib import pyplot

LONGEST = 4


def draw(tables, path):
    """`tables[threads][model][engine]` is milliseconds, or a reason why there are none."""
    pyplot.rcParams |= {"svg.fonttype": "none", "svg.hashsalt": "wrenlite", "font.size": 9}
    figure, panels = pyplot.subplots(
        1, len(tables), sharey=True, squeeze=False, figsize=(9, 4.2), layout="constrained"
    )
    for panel, (threads, table) in zip(panels[0], tables.items(), strict=True):
        peers = [engine for engine in next(iter(table.values())) if engine != "Wrenlite"]
        for peer, marker in zip(peers, "osD^v", strict=False):
            points = [
                (min(results[peer] / results["Wrenlite"], LONGEST), row)
                for row, results in enumerate(table.values())
                if not any(isinstance(results[engine], str) for engine in (peer, "Wrenlite"))
            ]
            panel.scatter(
                [x for x, _ in points],
                [row for _, row in points],
                marker=marker,
                label=peer,
                alpha=0.8,
            )
        panel.axvline(1, color="black")
        panel.axvspan(0.75, 1, color="mistyrose", zorder=0)
        panel.set(xlim=(0.75, LONGEST + 0.1), title=f"{threads} thread{'s' * (threads > 1)}")
        panel.set_xticks(
            range(1, LONGEST + 1),
            ["Wrenlite", *(f"{n}x" for n in range(2, LONGEST)), f"{LONGEST}x or more"],
        )
        panel.set_yticks(range(len(table)), list(table))
        panel.grid(axis="y", alpha=0.3)
    panels[0][0].invert_yaxis()
    figure.supxlabel("Time relative to Wrenlite; left of the line, the peer is faster", fontsize=9)
    figure.legend(*panels[0][0].get_legend_handles_labels(), loc="outside upper center", ncols=5)
    figure.savefig(path, metadata={"Date": None} if str(path).endswith(".svg") else None)
