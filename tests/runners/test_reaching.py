"""An existing cluster, proxies on the way, and the service."""

import base64
import hashlib
import json
import os
import socket
import socketserver
import subprocess
import sys
import threading
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import nkeys
import pytest
import trustme

from iwf.errors import Refusal
from tests.support.instance import ROOT, eventually
from tests.support.programs import program
from tests.support.proxy import HOST, free_port, listens, tls_proxy
from tests.support.runners import engines_of, nats_server


@contextmanager
def nats(folder, port, config):
    folder.mkdir()
    config = {"listen": f"127.0.0.1:{port}", "jetstream": {"store_dir": "."}} | config
    (folder / "conf").write_text(json.dumps(config, indent=1))
    with subprocess.Popen([nats_server(), "-c", "conf", "-l", "log"], cwd=folder) as server:
        try:
            eventually(lambda: listens("127.0.0.1", port))
            yield server
        finally:
            server.kill()


def does_a_task(iwf, repo, runner):
    task = iwf.reviewed(repo, "iwf task show $IWF_TASK >/dev/null && touch work", runner=runner)
    assert (task.runs_on, task.files_changed) == (runner, 1)


def test_a_cluster_of_three_that_loses_a_node(new_hub, new_runner, repo, tmp_path):
    ports, routes = [free_port() for _ in range(3)], [free_port() for _ in range(3)]
    with ExitStack() as stack:
        nodes = []
        for port, route in zip(ports, routes, strict=True):
            peers = [f"nats://127.0.0.1:{other}" for other in routes]
            config = {
                "server_name": f"n{port}",
                "cluster": {"name": "c", "listen": f"127.0.0.1:{route}", "routes": peers},
                "authorization": {"user": "iwf", "password": "p@ss"},
            }
            nodes.append(stack.enter_context(nats(tmp_path / str(port), port, config)))
        urls = ",".join(f"nats://iwf:p%40ss@127.0.0.1:{port}" for port in ports)
        iwf = new_hub(IWF_NATS_URL=urls, IWF_NATS_REPLICAS="3").start()

        def added():
            with suppress(Refusal):  # until the nodes have chosen a leader
                return iwf.client.runner.add("far")

        new_runner(iwf, "far", token=eventually(added, 60).token).start()
        does_a_task(iwf, repo, "far")
        assert not engines_of(iwf)
        nodes[0].kill()
        does_a_task(iwf, repo, "far")
        assert "p%40ss" not in iwf.log


def key_of(prefix):
    return nkeys.from_seed(bytearray(nkeys.encode_seed(os.urandom(32), prefix)))


def jwt(issuer, subject, **facts):
    def part(data):
        return base64.urlsafe_b64encode(data).rstrip(b"=")

    claims = {"iss": issuer.public_key.decode(), "sub": subject.public_key.decode(), "iat": 1}
    claims |= {
        "jti": hashlib.sha256(subject.public_key).hexdigest(),
        "nats": {"version": 2, **facts},
    }
    header = {"typ": "JWT", "alg": "ed25519-nkey"}
    signed = b".".join(part(json.dumps(each).encode()) for each in (header, claims))
    return (signed + b"." + part(issuer.sign(signed))).decode()


def test_a_cluster_with_tls_and_a_creds_file(new_hub, new_runner, repo, tmp_path):
    operator, user = key_of(nkeys.PREFIX_BYTE_OPERATOR), key_of(nkeys.PREFIX_BYTE_USER)
    account, system = key_of(nkeys.PREFIX_BYTE_ACCOUNT), key_of(nkeys.PREFIX_BYTE_ACCOUNT)
    free = dict.fromkeys(("subs", "data", "payload"), -1)
    limits = free | dict.fromkeys(("conn", "streams", "consumer", "disk_storage"), -1)
    authority, port = trustme.CA(), free_port()
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(
        pem := tmp_path / "nats.pem"
    )
    config = {
        "tls": {"cert_file": str(pem), "key_file": str(pem)},
        "operator": jwt(operator, operator, type="operator"),
        "system_account": system.public_key.decode(),
        "resolver": "MEMORY",
        "resolver_preload": {
            account.public_key.decode(): jwt(operator, account, type="account", limits=limits),
            system.public_key.decode(): jwt(operator, system, type="account"),
        },
    }
    parts = {
        "NATS USER JWT": jwt(account, user, type="user", **free),
        "USER NKEY SEED": user.seed.decode(),
    }
    text = "".join(f"-----BEGIN {k}-----\n{v}\n------END {k}------\n\n" for k, v in parts.items())
    (creds := tmp_path / "iwf.creds").write_text(text, "utf-8-sig", newline="\r\n")
    with nats(tmp_path / "nats", port, config):
        env = {"IWF_NATS_URL": f"tls://127.0.0.1:{port}", "SSL_CERT_FILE": str(tmp_path / "ca.pem")}
        with pytest.raises(Refusal, match=r"Authorization Violation.*Check IWF_NATS_URL"):
            new_hub(**env).start().client.runner.add("far")
        iwf = new_hub(IWF_NATS_CREDS=str(creds), **env).start()
        new_runner(iwf, "far").start()
        does_a_task(iwf, repo, "far")


class Tunnel(socketserver.StreamRequestHandler):
    """A forward proxy that knows one name, which nothing else can resolve."""

    def handle(self):
        host, _, port = self.rfile.readline().split()[1].decode().partition(":")
        while self.rfile.readline().strip():
            pass
        assert host == HOST
        with socket.create_connection(("127.0.0.1", int(port))) as target:
            self.wfile.write(b"HTTP/1.1 200 OK\r\n\r\n")
            threading.Thread(target=self.copy, args=(target, self.request), daemon=True).start()
            self.copy(self.request, target)

    def copy(self, source, target):
        with suppress(OSError):
            while data := source.recv(65536):
                target.sendall(data)
            target.shutdown(socket.SHUT_WR)


def test_through_a_forward_proxy_and_a_reverse_proxy_with_tls(own_hub, new_runner, repo, tmp_path):
    iwf = own_hub
    with (
        tls_proxy("caddy", tmp_path / "proxy", iwf.server.url, "/iwf") as port,
        socketserver.ThreadingTCPServer(("127.0.0.1", 0), Tunnel) as tunnel,
    ):
        tunnel.daemon_threads = True
        threading.Thread(target=tunnel.serve_forever, daemon=True).start()
        iwf.client.network.set(public_url=(url := f"https://{HOST}:{port}/iwf"))
        added = iwf.client.runner.add("far")
        assert added.command.endswith(f"{added.token} iwf runner start --server {url} --name far")
        env = {
            "HTTPS_PROXY": f"http://127.0.0.1:{tunnel.server_address[1]}",
            "SSL_CERT_FILE": str(tmp_path / "proxy" / "cert.pem"),
        }
        new_runner(iwf, "far", url=url, token=added.token, **env).start()
        does_a_task(iwf, repo, "far")
        tunnel.shutdown()


@pytest.mark.skipif(sys.platform != "linux", reason="it stands in for systemd")
def test_a_runner_as_a_service(own_hub, new_runner, repo):
    far = new_runner(own_hub, "far", "--label", "desk", "--root", "100% mine")
    systemctl = far.folder / "bin" / "systemctl"
    systemctl.parent.mkdir()
    stand_in = ROOT / "tests" / "startup" / "systemctl.py"
    systemctl.write_text(f'#!/bin/sh\nexec "{sys.executable}" -I "{stand_in}" "$@"\n')
    systemctl.chmod(0o755)
    far.env["PATH"] = f"{systemctl.parent}:{far.env['PATH']}"
    install = ["runner", "install", *far.arguments[2:]]
    assert "wrong" in far.run(*install, env={"IWF_RUNNER_TOKEN": "x"}, check=False).stderr
    unit = Path(far.json(*install)["file"])
    try:
        assert far.env["IWF_RUNNER_TOKEN"] not in unit.read_text()
        assert own_hub.reviewed(repo, ":", runner="desk").runs_on == "far"
        assert (far.folder / "100% mine" / "iwf-far").is_dir()
    finally:
        far.run("runner", "uninstall", "--name", "far")
    eventually(lambda: far.shown.state == "unreachable")
    assert not (unit.exists() or (far.data / "token").exists())


def test_the_compose_example_is_valid_and_nats_accepts_its_configuration(tmp_path):
    compose = program(str(ROOT / ".tools" / "release" / "bin" / "docker-compose"))
    line = [
        compose,
        "-f",
        ROOT / "docs/examples/compose.cluster.yaml",
        "--profile=runner",
        "config",
    ]
    env = {"HOME": tmp_path, "IWF_REPOSITORIES": tmp_path, "NATS_PASSWORD": "secret"}
    project = json.loads(subprocess.check_output([*line, "--format=json"], env=env))
    assert "engine" not in project["services"]["runner"]["networks"]
    (conf := tmp_path / "conf").write_text(
        project["configs"]["cluster"]["content"].replace("$$", "$")
    )
    subprocess.run([nats_server(), "-t", "-c", conf], env={"NODE": "nats1"}, check=True)
