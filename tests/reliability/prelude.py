"""Changing a real server from the inside."""


def with_prelude(iwf, code):
    """Have its server run this first."""
    (iwf.folder / "sitecustomize.py").write_text(
        f"import sys\nif 'serve' in sys.orig_argv: exec({code!r})"
    )
    iwf.env["PYTHONPATH"] = str(iwf.folder)
    return iwf
