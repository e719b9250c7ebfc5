"""A stand-in for the `tailscale` command, after its reference. Its state is a JSON file.

Like the real one, it prints a list of peers, and `off` without a path clears the whole port.
"""

import argparse
import json
import sys
from pathlib import Path

NAME = "desk.tail1234.ts.net"
ADDRESS = "127.0.0.2"


class Tailscale:
    def __init__(self, folder, **state):
        self._file = folder / "tailscale.json"
        self._file.write_text("{}")
        self.set(**{"backend": "Running", "https": True, "serve": {}, "calls": [], **state})
        self.program = folder / "tailscale"
        self.program.write_text(
            f'#!/bin/sh\nexec "{sys.executable}" -I -S "{__file__}" "{self._file}" "$@"\n'
        )
        self.program.chmod(0o755)

    def __getitem__(self, name):
        return json.loads(self._file.read_text())[name]

    def set(self, **state):
        self._file.write_text(json.dumps(json.loads(self._file.read_text()) | state))


def _status(state):
    running = state["backend"] == "Running"
    addresses = ["fd7a:115c:a1e0::1", ADDRESS] if running else None
    return {
        "BackendState": state["backend"],
        "TailscaleIPs": addresses,
        "Self": {"DNSName": f"{NAME}." if running else "", "TailscaleIPs": addresses},
        "CertDomains": [NAME] if running and state["https"] else None,
        "Peer": {"nodekey:1": {"DNSName": "phone.tail1234.ts.net."}},
    }


def _serve(state, args):
    parser = argparse.ArgumentParser()
    parser.add_argument("--bg", action="store_true")
    parser.add_argument("--https", default="443")
    parser.add_argument("--set-path")
    parser.add_argument("target")
    given, config = parser.parse_args(args), state["serve"]
    if state.get("denied"):
        sys.exit("sending serve config: Access denied: serve config denied")
    place = f"{NAME}:{given.https}"
    handlers = config.setdefault("Web", {}).setdefault(place, {"Handlers": {}})["Handlers"]
    if given.target == "off":
        handlers.pop(given.set_path) if given.set_path else handlers.clear()
        if not handlers:
            del config["Web"][place], config["TCP"][given.https]
    elif given.bg:
        handlers[given.set_path or "/"] = {"Proxy": given.target}
        config.setdefault("TCP", {})[given.https] = {"HTTPS": True}
    else:
        sys.exit("without --bg, this would never return")


def main(file, *args):
    state = json.loads(Path(file).read_text())
    if state["backend"] is None:
        sys.exit("failed to connect to local tailscaled; it doesn't appear to be running")
    if args == ("status", "--json"):
        print(json.dumps(_status(state)))
    elif args == ("serve", "status", "--json"):
        print(json.dumps(state["serve"]))
    elif args[0] == "serve":
        _serve(state, args[1:])
        state["calls"].append(args)
        Path(f"{file}.new").write_text(json.dumps(state))
        Path(f"{file}.new").replace(file)
    else:
        sys.exit(f"tailscale: unknown subcommand: {args[0]}")


if __name__ == "__main__":
    main(*sys.argv[1:])
