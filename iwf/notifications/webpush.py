"""Encrypting and sending one push. These block, and load their libraries on first use."""

from base64 import urlsafe_b64decode, urlsafe_b64encode
from http import HTTPStatus
from typing import Any
from urllib.parse import urlsplit

import msgspec

from ..access.keys import Keys
from ..api.notifications import Notice
from ..errors import Refusal, invalid, unavailable
from ..network.addresses import is_local
from .tables import SubscriptionRow

_TIMEOUT_SECONDS = 15
_KEEP_SECONDS = 86400


def _private_key(keys: Keys) -> Any:
    from cryptography.hazmat.primitives.asymmetric import ec

    # 248 bits, and so always less than the curve's order.
    return ec.derive_private_key(int(keys.derive("web push")[:62], 16), ec.SECP256R1())


def public_key(keys: Keys) -> str:
    from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat

    point = (
        _private_key(keys).public_key().public_bytes(Encoding.X962, PublicFormat.UncompressedPoint)
    )
    return urlsafe_b64encode(point).decode().rstrip("=")


def check(subscription: SubscriptionRow) -> None:
    from cryptography.hazmat.primitives.asymmetric import ec

    try:
        url = urlsplit(subscription.endpoint)
        point, secret = (
            urlsafe_b64decode(f"{key}==") for key in (subscription.p256dh, subscription.auth)
        )
        ec.EllipticCurvePublicKey.from_encoded_point(ec.SECP256R1(), point)
        private = url.scheme == "https" or (url.scheme == "http" and is_local(url.geturl()))
        if url.hostname and private and len(point) == 65 and len(secret) == 16:
            return
    except ValueError:
        pass
    raise invalid(
        "That is not a Web Push subscription.",
        "It needs an https endpoint, and the keys p256dh and auth as the browser gave them.",
    )


def send(subscription: SubscriptionRow, notice: Notice, keys: Keys, contact: str) -> None:
    """The refusal's status is 410 if the subscription is dead, and 503 if it may work later."""
    from py_vapid import Vapid, VapidException
    from pywebpush import WebPushException, webpush

    service = urlsplit(subscription.endpoint).hostname
    try:
        webpush(
            {
                "endpoint": subscription.endpoint,
                "keys": {"p256dh": subscription.p256dh, "auth": subscription.auth},
            },
            msgspec.json.encode(notice).decode(),
            vapid_private_key=Vapid(_private_key(keys)),
            vapid_claims={"sub": contact},
            # Android holds back anything less while the phone dozes.
            headers={"Urgency": "high"},
            ttl=_KEEP_SECONDS,
            timeout=_TIMEOUT_SECONDS,
        )
    except VapidException:
        remedy = "Write it as mailto:you@example.org."
        raise invalid(f"IWF_PUSH_CONTACT is {contact!r}.", remedy) from None
    except OSError:  # its text would give the endpoint away
        raise unavailable(f"{service} could not be reached.", "Check the network.") from None
    except WebPushException as error:
        raise _refusal(service, getattr(error.response, "status_code", 0)) from None


def _refusal(service: str | None, status: int) -> Refusal:
    again = "Turn notifications on again, on that device."
    if status in (HTTPStatus.NOT_FOUND, HTTPStatus.GONE):
        return Refusal("The push subscription has ended.", again, HTTPStatus.GONE)
    if status >= 500 or status == HTTPStatus.TOO_MANY_REQUESTS:
        return unavailable(f"{service} is not taking pushes ({status}).", "Try again later.")
    return Refusal(f"{service} refused the push ({status}).", again)
