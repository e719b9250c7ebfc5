"""A JSComponent whose script is iwf's bundle, and where it departs from Panel's ways."""

from functools import partial
from importlib.resources import files
from pathlib import Path
from typing import Any

from bokeh.document import Document
from bokeh.embed.bundle import extension_dirs
from bokeh.events import Event
from panel.custom import JSComponent
from panel.io.state import set_curdoc

DIST = Path(str(files("iwf.assets") / "dist"))
extension_dirs["iwf"] = DIST


class Bundled(JSComponent):
    _on_page = False
    _bundle = next(DIST.glob("main-*.js"))
    _render_policy = "manual"
    __abstract = True

    @classmethod
    def _render_esm(cls, compiled: Any = True, server: bool = False) -> str:
        """A notebook has no server of iwf's to load parts from, so it gets one whole script."""
        if server:
            return str(super()._render_esm(compiled, server))
        return next(DIST.glob("notebook-*.js")).read_text("utf-8")

    def _process_param_change(self, params: dict[str, Any]) -> dict[str, Any]:
        properties: dict[str, Any] = super()._process_param_change(params)
        if self._on_page:
            # Panel's four, which it would wait for, and which iwf overrides.
            properties.pop("stylesheets", None)
        return properties

    def _process_bokeh_event(self, doc: Document, event: Event) -> None:
        """Without Panel's busy indicator, whose upkeep costs more than most messages do."""
        with set_curdoc(doc):
            self._process_event(event)

    def _send_event(self, kind: Any, **fields: Any) -> None:  # type: ignore[override]
        """Always by the document's queue. Panel skips that when it can, and so overtakes it."""
        models = [model for model, _ in self._models.values()]
        if not all(model.document and model.document.session_context for model in models):
            super()._send_event(kind, **fields)
            return
        for model in models:
            if doc := model.document:
                event = kind(model=model, **fields)
                doc.add_next_tick_callback(partial(doc.callbacks.send_event, event))

    def _notebook_bundle_url(self, *_: Any) -> None:
        """Panel 1.12 would ask Jupyter's server, which does not know where the parts are."""
