"""Real TLS proxies on loopback, and a phone-sized Chromium that trusts their certificate."""

import base64
import datetime
import hashlib
import socket
import subprocess
from contextlib import contextmanager

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from .browser import NAMES, PHONE
from .instance import eventually
from .programs import program

HOST = "desk.example"
ANDROID = "Mozilla/5.0 (Linux; Android 15) AppleWebKit/537.36 Chrome/140.0 Mobile Safari/537.36"
_KEY = ec.generate_private_key(ec.SECP256R1())

# It keeps the browser's Host, and strips the sub-path.
_CADDY = """{
    admin off
    auto_https off
    servers {
        protocols h1 h2
    }
}
https://%(host)s:%(port)s {
    bind 127.0.0.1
    tls cert.pem key.pem
    handle_path %(path)s/* {
        reverse_proxy %(target)s
    }
}
"""
# It replaces the Host, and keeps the sub-path.
_NGINX = """daemon off; master_process off; pid nginx.pid; events {}
http {
    access_log off;
    client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .;
    uwsgi_temp_path .; scgi_temp_path .;
    map $http_upgrade $connection_upgrade { default upgrade; '' close; }
    server {
        listen 127.0.0.1:%(port)s ssl;
        ssl_certificate cert.pem;
        ssl_certificate_key key.pem;
        location %(path)s/ {
            proxy_pass %(target)s;
            proxy_http_version 1.1;
            proxy_set_header Upgrade $http_upgrade;
            proxy_set_header Connection $connection_upgrade;
            proxy_set_header X-Forwarded-Proto $scheme;
        }
    }
}
"""


def free_port(host="127.0.0.1"):
    with socket.create_server((host, 0)) as probe:
        return probe.getsockname()[1]


def listens(host, port):
    with socket.socket() as probe:
        return probe.connect_ex((host, port)) == 0


def _write_certificate(folder):
    name = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, HOST)])
    now, day = datetime.datetime.now(datetime.UTC), datetime.timedelta(days=1)
    builder = x509.CertificateBuilder(name, name, _KEY.public_key(), 1, now - day, now + day)
    builder = builder.add_extension(x509.SubjectAlternativeName([x509.DNSName(HOST)]), False)
    pem = serialization.Encoding.PEM
    (folder / "cert.pem").write_bytes(builder.sign(_KEY, hashes.SHA256()).public_bytes(pem))
    (folder / "key.pem").write_bytes(
        _KEY.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    )


@contextmanager
def tls_proxy(kind, folder, target, path=""):
    """Gives the port at which `kind`, caddy or nginx, passes `path` on to the target."""
    folder.mkdir()
    _write_certificate(folder)
    values = {"host": HOST, "port": (port := free_port()), "path": path, "target": target}
    (config := folder / "config").write_text((_CADDY if kind == "caddy" else _NGINX) % values)
    if kind == "caddy":
        command = [program("caddy"), "run", "--adapter", "caddyfile", "--config", config]
    else:
        command = [program("nginx", "/usr/sbin/nginx"), "-p", folder, "-c", config, "-e", "stderr"]
    with (folder / "log").open("w") as log:
        process = subprocess.Popen(command, cwd=folder, env={"HOME": folder}, stderr=log)
    try:
        eventually(lambda: listens("127.0.0.1", port) or process.poll() is not None)
        assert process.poll() is None, (folder / "log").read_text()
        yield port
    finally:
        process.kill()
        process.wait()


@contextmanager
def phone(browser, folder):
    """With a profile of its own, since no app can be installed in a private window."""
    public = _KEY.public_key().public_bytes(
        serialization.Encoding.DER, serialization.PublicFormat.SubjectPublicKeyInfo
    )
    trusted = base64.b64encode(hashlib.sha256(public).digest()).decode()
    args = [
        "--disable-background-networking",
        "--no-proxy-server",
        f"--host-resolver-rules=MAP {HOST} 127.0.0.1, MAP * ~NOTFOUND",
        f"--ignore-certificate-errors-spki-list={trusted}",
    ]
    context = browser.browser_type.launch_persistent_context(
        folder, executable_path=program(*NAMES), args=args, user_agent=ANDROID, **PHONE
    )
    faults = []
    context.on("weberror", lambda fault: faults.append(fault.error.stack))
    try:
        yield context.pages[0]
    finally:
        context.close()
    assert not faults, faults
