"""One alert to one channel, through Apprise or the desktop's own service."""

import asyncio
import html
import logging
import re
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from msgspec import Struct

from ..api.alert import Kind
from ..errors import Refusal, invalid

if TYPE_CHECKING:
    from apprise import NotifyBase


class Alert(Struct):
    title: str
    body: str
    link: str
    at: float
    waits: bool = False
    critical: bool = False
    run: str | None = None
    active_specs: list[str] = []


def checked_host(kind: Kind, url: str) -> str:
    """The part of a channel's URL that is no secret."""
    if kind == "desktop":
        return "this computer"
    try:
        parts = urlsplit(url)
        if kind == "apprise" or (parts.scheme in ("http", "https") and parts.hostname):
            _plugin(kind, url, Alert("", "", "", 0))
            return parts.scheme if kind == "apprise" else parts.hostname or ""
    except Exception:  # Apprise's plugins reject a URL each in their own way
        pass
    example = {"ntfy": "https://ntfy.sh/TOPIC", "apprise": "tgram://TOKEN/CHAT"}
    remedy = f"Write it like {example.get(kind, 'https://host/path')}."
    raise invalid(f"That is not a URL for {kind}.", remedy)


async def deliver(kind: Kind, url: str, alert: Alert) -> None:
    if kind == "desktop":
        return await _on_desktop(alert)
    return await asyncio.to_thread(_by_apprise, kind, url, alert)


def _by_apprise(kind: Kind, url: str, alert: Alert) -> None:
    title, body = alert.title, alert.body
    if kind == "apprise":
        title, body = _quiet(title), f"{_quiet(body)}\n{alert.link}"
    elif kind == "webhook":
        body = _line(alert)
    if not _plugin(kind, url, alert).notify(title=title, body=body):
        raise Refusal("It could not be reached, or it refused the alert.", "Check its URL.")


def _plugin(kind: Kind, url: str, alert: Alert) -> "NotifyBase":
    from apprise import Apprise, AppriseAsset

    asset = AppriseAsset(app_id="iwf", app_desc="iwf", http_redirects=False)
    scheme, _, rest = url.partition("://")
    secure = "s" * (scheme == "https")
    if kind == "ntfy":
        url = f"ntfy{secure}://{rest}{'&' if '?' in rest else '?'}mode=private&image=no"
    elif kind != "apprise":
        url = f"json{secure}://{rest}"
    plugin: Any = Apprise.instantiate(url, asset=asset, suppress_exceptions=False)
    if plugin is None:
        raise ValueError(url)
    if kind == "ntfy":
        plugin.priority = "max" if alert.critical else "high" if alert.waits else "default"
        plugin.click = alert.link
    elif kind != "apprise":
        # An empty value drops one of Apprise's own fields.
        own = ["version", "title", "attachments", "type", *["message"] * (kind != "webhook")]
        plugin.payload_extras = dict.fromkeys(own, "") | _payload(kind, alert)
        plugin.fullpath = urlsplit(url)._replace(scheme="", netloc="").geturl()
    made: NotifyBase = plugin
    return made


def _payload(kind: Kind, alert: Alert) -> dict[str, Any]:
    if kind == "slack":
        return {"text": f"{html.escape(_quiet(_line(alert)), quote=False)}\n{alert.link}"}
    if kind == "discord":
        plain = re.sub(r"([\\\[\]*_~`|>#])", r"\\\1", _quiet(_line(alert)))
        return {"content": f"{plain}\n{alert.link}", "allowed_mentions": {"parse": []}}
    sent = datetime.fromtimestamp(alert.at, UTC).isoformat(timespec="seconds")
    return {
        "event": "waiting" if alert.waits else "finished",
        "text": _line(alert),
        "run": alert.run,
        "url": alert.link,
        "sentAt": sent,
        "source": "iwf",
        "critical": alert.critical,
        "timestamp": sent,
        "active_specs": alert.active_specs,
    }


def _line(alert: Alert) -> str:
    return f"{alert.title}: {alert.body}"


def _quiet(text: str) -> str:
    """A space of no width breaks every chat's syntax for a mention."""
    return re.sub("(@|<(?=[!#]))", "\\1\u200b", text)


async def _on_desktop(alert: Alert) -> None:
    from desktop_notifier import DesktopNotifier, Urgency

    logging.getLogger("desktop_notifier").setLevel(logging.ERROR)  # a traceback for each retry
    shown: list[bool] = []
    try:
        await DesktopNotifier("iwf", app_icon=None).send(
            alert.title,
            html.escape(f"{alert.body}\n{alert.link}", quote=False),  # Linux reads it as markup
            Urgency.Critical if alert.critical else Urgency.Normal,
            on_dispatched=lambda: shown.append(True),
        )
    except Exception as error:
        raise Refusal(f"There is no desktop to show it on ({error}).", "Use ntfy.") from error
    if not shown:
        raise Refusal("The desktop did not show it.", "Allow notifications, or use ntfy.")
