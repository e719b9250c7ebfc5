"""The `tailscale` command: who this computer is, and one HTTPS port of Tailscale Serve."""

import asyncio
import os
import shutil
from itertools import chain
from typing import Any

import msgspec

from ..errors import Refusal
from ..settings import Settings

_SECONDS = 20
_MAC_APP = "/Applications/Tailscale.app/Contents/MacOS/Tailscale"
_STATES = {
    "NeedsLogin": ("Tailscale is logged out.", "Log in with: tailscale up"),
    "Stopped": ("Tailscale is switched off.", "Connect with: tailscale up"),
    "NeedsMachineAuth": (
        "This computer is not yet approved for the tailnet.",
        "Approve it in Tailscale's admin console.",
    ),
}


class Status(msgspec.Struct):
    address: str | None
    name: str | None
    https: bool


class Tailscale:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings

    async def status(self) -> Status:
        status = await self._read("status", "--json")
        if (state := status.get("BackendState")) != "Running":
            starting = ("Tailscale is not connected yet.", "Try again in a moment.")
            raise Refusal(*_STATES.get(str(state), starting))
        addresses = status.get("TailscaleIPs") or []
        name = (status.get("Self") or {}).get("DNSName", "").removesuffix(".").lower()
        address = next((address for address in addresses if "." in address), None)
        return Status(address, name or None, bool(status.get("CertDomains")))

    async def serve(self, target: str, former_target: str | None = None) -> str:
        """Returns the address. A port that serves anything else, or has Funnel, is never used."""
        status = await self.status()
        if not (status.name and status.https):
            # `tailscale serve` would wait at a consent page, which also offers Funnel.
            raise Refusal(
                "HTTPS is not enabled in your tailnet.",
                "Enable MagicDNS and HTTPS Certificates on the DNS page of Tailscale's admin "
                "console, then try again.",
            )
        config = await self._read("serve", "status", "--json")
        ours = [port for port in _ports_to(config, target, former_target) if _ours(config, port)]
        free = (port for port in chain([443], range(8443, 9443)) if port not in _taken(config))
        port = next(chain(ours, free))
        await self._run("serve", "--bg", f"--https={port}", target)
        return _url(status.name, port)

    async def withdraw(self, target: str) -> None:
        for port in _ports_to(await self._read("serve", "status", "--json"), target):
            # Without the path, everything else on that port would go too.
            await self._run("serve", f"--https={port}", "--set-path=/", "off")

    async def serves(self, target: str) -> bool:
        return bool(_ports_to(await self._read("serve", "status", "--json"), target))

    async def _read(self, *args: str) -> dict[str, Any]:
        printed = await self._run(*args)
        try:
            return msgspec.json.decode(printed.strip() or "{}", type=dict[str, Any] | None) or {}
        except msgspec.DecodeError:
            cause = f"tailscale {' '.join(args)} printed no JSON."
            raise Refusal(cause, "iwf needs Tailscale 1.52 or newer.") from None

    async def _run(self, *args: str) -> str:
        named = self._settings.get("TAILSCALE_BIN")
        candidates = [os.path.expanduser(named)] if named else ["tailscale", _MAC_APP]  # noqa: PTH111
        if not (program := next(filter(None, map(shutil.which, candidates)), None)):
            raise Refusal(
                "Tailscale is not installed.",
                "Get it from tailscale.com/download, or name its command in IWF_TAILSCALE_BIN.",
            )
        pipe = asyncio.subprocess.PIPE
        process = await asyncio.create_subprocess_exec(
            program, *args, stdin=asyncio.subprocess.DEVNULL, stdout=pipe, stderr=pipe
        )
        try:
            output, errors = await asyncio.wait_for(process.communicate(), _SECONDS)
        except TimeoutError:
            process.kill()
            raise Refusal(
                f"tailscale {args[0]} did not answer within {_SECONDS} seconds.",
                f"Run it yourself to see why: tailscale {' '.join(args)}",
            ) from None
        if process.returncode:
            said = (errors or output).decode(errors="replace").strip()[:1000]
            remedy = "Check that Tailscale runs."
            if "denied" in said.lower():
                remedy = "Allow your user once with: sudo tailscale set --operator=$USER"
            raise Refusal(f"tailscale {args[0]} failed: {said}", remedy)
        return output.decode(errors="replace")


def _url(name: str, port: int) -> str:
    return f"https://{name}" if port == 443 else f"https://{name}:{port}"


def _port(host_and_port: str) -> int:
    return int(host_and_port.rpartition(":")[2])


def _ports_to(config: dict[str, Any], *targets: str | None) -> list[int]:
    """The ports whose root is passed on to one of the targets."""
    return [
        _port(place)
        for place, site in (config.get("Web") or {}).items()
        if site.get("Handlers", {}).get("/", {}).get("Proxy", "") in targets
    ]


def _funnelled(config: dict[str, Any]) -> set[int]:
    return {_port(place) for place, on in (config.get("AllowFunnel") or {}).items() if on}


def _ours(config: dict[str, Any], port: int) -> bool:
    return port not in _funnelled(config) and config["TCP"][str(port)].get("HTTPS", False)


def _taken(config: dict[str, Any]) -> set[int]:
    running = (_taken(session) for session in (config.get("Foreground") or {}).values())
    return set(map(int, config.get("TCP") or {})).union(_funnelled(config), *running)
