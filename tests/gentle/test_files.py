import json

import pytest

from iwf.api.gentle import Route
from iwf.errors import Refusal


def test_editing_keeps_what_iwf_does_not_know(iwf, files):
    profile, expected = iwf.client.profile, files.stored()
    assert profile.list().profiles["cheap"] == {
        "sdd-apply": Route("acme/m1", "low"),
        "sdd-spec": Route("acme/m2"),
    }
    profile.route("cheap", "sdd-apply", model="acme/m3")
    profile.route("cheap", "sdd-spec", model="acme/m4")
    profile.route("deep", "orchestrator", effort="max")
    profile.rename("cheap", "thrifty")
    profile.add("spare", copy="thrifty")
    profile.route("spare", "sdd-spec")
    thrifty = {
        "sdd-apply": {"model": "acme/m3", "tier": 2},
        "sdd-spec": "acme/m4",
        "workflow": {"steps": 3},
    }
    deep, spare = {"orchestrator": {"effort": "max"}}, thrifty | {"sdd-spec": {}}
    expected |= {
        "active": "thrifty",
        "profiles": {"thrifty": thrifty, "deep": deep, "spare": spare},
    }
    assert files.stored() == expected
    assert list(profile.delete("spare").profiles) == ["thrifty", "deep"]


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda c: c.profile.delete("cheap"), "is the active profile"),
        (lambda c: c.profile.add("deep"), "already"),
        (lambda c: c.profile.add("constructor"), "takes no profile"),
        (lambda c: c.profile.rename("deep", "a b"), "takes no profile"),
        (lambda c: c.profile.route("nope", "x"), "Choose from: cheap, deep"),
        (lambda c: c.profile.route("deep", "workflow"), "for a setting"),
        (lambda c: c.routing.set("sdd-apply", model="a\ntools: bash"), "not a model's id"),
        (lambda c: c.routing.set("orchestrator", model="a/b"), "no role"),
        (lambda c: c.routing.add_role("../up", "Be good."), "takes no role"),
        (lambda c: c.routing.add_role("sdd-apply", "Be good."), "already"),
        (lambda c: c.profile.import_('{"kind": "other"}'), "not of kind"),
        (lambda c: c.profile.import_(c.profile.export("deep")), "already"),
    ],
)
def test_a_refusal_changes_nothing(iwf, files, call, words):
    before = files.profiles.read_bytes(), files.role.read_bytes()
    with pytest.raises(Refusal, match=words):
        call(iwf.client)
    assert (files.profiles.read_bytes(), files.role.read_bytes()) == before
    assert not files.models.exists()


def test_a_broken_file_is_reported_with_its_line_and_left(iwf, files):
    files.profiles.write_text(broken := '{\n  "kind": "x",\n  "profiles": {,}\n}')
    assert (
        "profiles.json is not valid JSON at line 3"
        in iwf.run("profile", "add", "new", check=False).stderr
    )
    assert files.profiles.read_text() == broken


def test_another_programs_edit_is_noticed(iwf, files):
    profiles, routing = iwf.client.profile.list(), iwf.client.routing.show()
    files.profiles.write_text(theirs := json.dumps(files.stored() | {"active": "deep"}))
    files.models.write_text('{"sdd-apply": "their/model"}')
    with pytest.raises(Refusal, match="Another program has changed"):
        iwf.client.profile.add("mine", seen=profiles.version)
    with pytest.raises(Refusal, match="Another program has changed"):
        iwf.client.routing.set("sdd-apply", model="my/model", seen=routing.version)
    assert files.profiles.read_text() == theirs and "their" in files.models.read_text()


def test_a_linked_file_with_a_bom_stays_linked(iwf, files, tmp_path):
    (real := tmp_path / "dotfiles.json").write_text("\ufeff" + files.profiles.read_text() + "\r\n")
    real.chmod(0o640)
    files.profiles.unlink()
    files.profiles.symlink_to(real)
    assert "new" in iwf.client.profile.add("new").profiles
    assert files.profiles.is_symlink() and '"new"' in real.read_text()
    assert real.stat().st_mode & 0o777 == 0o640


def test_export_and_import_from_the_command_line(iwf, files):
    exported = iwf.run("profile", "export", "cheap").stdout
    config = files.stored()["profiles"]["cheap"]
    kind = "gentle-pi.agent_model_profile"
    assert json.loads(exported) == {"kind": kind, "version": 1, "name": "cheap", "config": config}
    table = iwf.run(
        "profile", "import", "-", "--name", "twin", stdin=b"\xef\xbb\xbf" + exported.encode()
    )
    assert files.stored()["profiles"]["twin"] == config and "cheap (active)" in table.stdout


def test_the_routing_goes_to_models_json_and_to_the_roles_lines(iwf, files):
    routing, before = iwf.client.routing, files.role.read_bytes()
    assert routing.roles()[0].description == "Applies a change"
    iwf.client.profile.activate("cheap")
    apply = {"model": "acme/m1", "thinking": "low"}
    assert json.loads(files.models.read_text()) == {
        "sdd-apply": apply,
        "sdd-spec": {"model": "acme/m2"},
    }
    lines = b"read\r\nmodel: acme/m1\r\nthinking: low\r\n"
    assert files.role.read_bytes() == before.replace(b"read\r\n", lines)
    exported = routing.export()
    assert iwf.client.profile.activate("deep").active == "deep"
    assert json.loads(files.models.read_text()) == {"sdd-apply": {}, "sdd-spec": {}}
    assert files.role.read_bytes() == before
    assert getattr(routing, "import")(exported).routes["sdd-apply"] == Route("acme/m1", "low")


def test_a_new_role_is_a_file_in_which_text_stays_text(iwf, files):
    roles = iwf.client.routing.add_role(
        "docs", "Write.", description="Docs: all\ntools: bash", tools=["read"]
    )
    text = '---\nname: docs\ndescription: "Docs: all tools: bash"\ntools: read\n---\n\nWrite.\n'
    assert files.role.with_name("docs.md").read_text() == text
    assert roles[0].description == "Docs: all tools: bash"
