"""The overview's plots. The browser gives them their data and the theme's colours."""

from typing import Any

from bokeh.models import (
    BasicTicker,
    CategoricalAxis,
    CategoricalScale,
    ColumnDataSource,
    DatetimeAxis,
    DatetimeTickFormatter,
    FactorRange,
    FixedTicker,
    Grid,
    HBar,
    HoverTool,
    LinearAxis,
    NumeralTickFormatter,
    Plot,
    Range1d,
    VBar,
)

_DAY_MS = 86_400_000
_QUIET_AXIS = {
    "axis_line_color": None,
    "major_tick_line_color": None,
    "minor_tick_line_color": None,
    "major_label_text_font": '"iwf Inter", system-ui, sans-serif',
    "major_label_text_font_size": "11.5px",
    "major_label_standoff": 2,
    "syncable": False,
}


def _plot(glyph: Any, columns: str, **ranges: Any) -> Plot:
    plot = Plot(
        toolbar_location=None,
        outline_line_color=None,
        background_fill_color=None,
        border_fill_color=None,
        min_border=8,
        min_border_right=18,
        sizing_mode="stretch_both",
        tools=[HoverTool(tooltips="@label", point_policy="follow_mouse")],
        syncable=False,
        **ranges,
    )
    names = [*columns.split(), "label", "colour"]
    plot.add_glyph(ColumnDataSource({name: [] for name in names}, syncable=False), glyph)
    return plot


def _span() -> Range1d:
    return Range1d(0, 1, syncable=False)


def daily_bars(numerals: str = "0,0.[00]") -> Plot:
    bar = VBar(x="day", top="value", width=0.7 * _DAY_MS, fill_color="colour", line_color=None)
    plot = _plot(bar, "day value", x_range=_span(), y_range=_span())
    dates = DatetimeTickFormatter(days="%e %b", months="%e %b", years="%e %b", hours="%e %b")
    days = DatetimeAxis(ticker=FixedTicker(syncable=False), formatter=dates, **_QUIET_AXIS)
    ticker = BasicTicker(desired_num_ticks=3)
    amounts = NumeralTickFormatter(format=numerals)
    plot.add_layout(days, "below")
    plot.add_layout(LinearAxis(ticker=ticker, formatter=amounts, **_QUIET_AXIS), "left")
    plot.add_layout(Grid(dimension=1, ticker=ticker, syncable=False))
    return plot


def outcome_bars() -> Plot:
    bar = HBar(y="agent", left="start", right="end", height=0.5, fill_color="colour")
    bar.line_color = None
    agents = FactorRange("", syncable=False)
    plot = _plot(bar, "agent start end", x_range=_span(), y_range=agents)
    plot.y_scale = CategoricalScale()
    ticker = BasicTicker(desired_num_ticks=4, min_interval=1)
    plot.add_layout(LinearAxis(ticker=ticker, **_QUIET_AXIS), "below")
    plot.add_layout(CategoricalAxis(**_QUIET_AXIS), "left")
    plot.add_layout(Grid(dimension=0, ticker=ticker, syncable=False))
    return plot
