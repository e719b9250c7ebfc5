"""Draws the app's PNG icons from assets/icons/icon.svg: python -m scripts.icons"""

import shutil

from tests.support import browser
from tests.support.instance import ROOT

ICON = (ROOT / "assets/icons/icon.svg").read_text()
# Phones cut their own shape out of the full icon, and keep only its middle for sure.
FULL = "body { background: #1a1b1e } svg { scale: 0.78 }"
BADGE = "rect { display: none } circle { fill: #fff } svg { scale: 1.25 }"
STYLES = {"icon-192": "", "icon-512": "", "full-180": FULL, "full-512": FULL, "badge-96": BADGE}

with browser.chromium(next(filter(None, map(shutil.which, browser.NAMES)))) as chromium:
    for name, style in STYLES.items():
        size = int(name.rpartition("-")[2])
        page = chromium.new_page(viewport={"width": size, "height": size})
        base = "body { margin: 0; overflow: hidden } svg { display: block }"
        page.set_content(f"<style>{base} {style}</style>{ICON}")
        page.screenshot(path=ROOT / f"assets/app/{name}.png", omit_background=True)
