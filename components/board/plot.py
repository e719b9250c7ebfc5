"""The Bokeh graph under the cards. The browser fills it, so none of it is synced."""

from bokeh.models import (
    ColumnDataSource,
    GlyphRenderer,
    GraphRenderer,
    MultiLine,
    Plot,
    Range1d,
    Rect,
    StaticLayoutProvider,
)

CARD_WIDTH, CARD_HEIGHT = 244, 100


def graph_plot() -> Plot:
    def source(*columns: str) -> ColumnDataSource:
        return ColumnDataSource({name: [] for name in columns}, syncable=False)

    card = Rect(
        width=CARD_WIDTH, height=CARD_HEIGHT, fill_color="colour", line_color=None, border_radius=3
    )
    arrow = MultiLine(line_color="colour", line_width=1.5, line_cap="round", line_join="round")
    graph = GraphRenderer(
        layout_provider=StaticLayoutProvider(syncable=False),
        node_renderer=GlyphRenderer(
            data_source=source("index", "colour"), glyph=card, syncable=False
        ),
        edge_renderer=GlyphRenderer(
            data_source=source("start", "end", "xs", "ys", "colour"), glyph=arrow
        ),
    )
    return Plot(
        renderers=[graph],
        x_range=Range1d(0, 1, syncable=False),
        y_range=Range1d(1, 0, syncable=False),
        toolbar_location=None,
        min_border=0,
        outline_line_color=None,
        background_fill_color=None,
        border_fill_color=None,
        sizing_mode="stretch_both",
        syncable=False,
    )
