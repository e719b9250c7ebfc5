"""A workflow's text for others to have."""

from contextlib import suppress

from ..errors import Refusal
from ..markup.tree import is_json, normalised
from .editing import edit
from .reading import read_valid
from .writing import as_data, as_json, as_yaml, without_secrets


def exported(text: str, form: str | None = None) -> str:
    """Without environment values and the webhook's token. In its own form, comments stay."""
    workflow, text = read_valid(text)[0], normalised(text)
    public, written = without_secrets(workflow), "json" if is_json(text) else "yaml"
    secrets = {
        ("agents", number, "env", name): value
        for number, agent in enumerate(workflow.agents)
        for name, value in agent.env.items()
        if value
    }
    fresh = as_data(public)
    fresh_text = f"{as_json(fresh, 2)}\n" if (form or written) == "json" else as_yaml(fresh)
    if form in (None, written) and len(secrets) <= 50:
        with suppress(Refusal):
            for path in secrets:
                text = edit(text, path, "")
            text = edit(text, ("settings", "hookToken"), None)
            # A comment or an anchor may hold a copy.
            hidden = {*secrets.values(), workflow.settings.hook_token}
            leaks = any(value in text and value not in fresh_text for value in hidden)
            if not leaks and read_valid(text)[0] == public:
                return text
    return fresh_text
