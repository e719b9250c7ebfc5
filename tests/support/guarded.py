"""Helpers for tests of what iwf does around an agent."""

import psutil

from iwf.api.events import Notice, Output, Text

from .programs import stand_in


def with_fake_claude(new_iwf, folder, **env):
    return new_iwf(IWF_CLAUDE_BIN=stand_in(folder, "flawed_claude"), **env).start()


def said(iwf, task):
    return "".join(event.text for event in iwf.events(task, Text))


def printed(iwf, task):
    return [event.text for event in iwf.events(task, Output) if event.stream == "stdout"]


def notices(iwf, task):
    return [event.text for event in iwf.events(task, Notice)]


def processes_of(task):
    """By the marker that only this task's launches carry."""
    found = psutil.process_iter(["environ"])
    marker = f"{task.id}-"
    return [p for p in found if (p.info["environ"] or {}).get("IWF_LAUNCH", "").startswith(marker)]
