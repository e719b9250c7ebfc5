"""A user's own Panel app has no guard of iwf's, so its components choose whom they show to."""

from types import SimpleNamespace

import pytest
from bokeh.document import Document
from bokeh.models import Div

import iwf as package


@pytest.mark.parametrize(
    ("peer", "host", "headers", "guarded", "shown"),
    [
        ("127.0.0.1", "localhost", {}, False, True),
        ("192.0.2.7", "localhost", {}, False, False),
        ("127.0.0.1", "rebound.example", {}, False, False),
        ("127.0.0.1", "localhost", {"X-Forwarded-For": "192.0.2.7"}, False, False),
        ("192.0.2.7", "desk.example", {}, True, True),
    ],
)
def test_components_show_only_on_this_computer(
    iwf, monkeypatch, peer, host, headers, guarded, shown
):
    monkeypatch.setenv("IWF_HOME", str(iwf.home))
    request = SimpleNamespace(
        remote_ip=peer, host_name=host, headers=headers, cookies={}, arguments={}
    )
    context = SimpleNamespace(request=request, server_context=None)
    document = Document()
    document._session_context = lambda: context
    model = package.Inbox(guarded=guarded)._get_model(document)
    assert isinstance(model, Div) is not shown
