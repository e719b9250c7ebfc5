"""Panel components, a folder each: its Python, its `view.jsx` and its `view.css`."""
