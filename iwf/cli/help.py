"""What `--help` says, beyond what the declarations give."""

from collections.abc import Mapping
from typing import Any

import click

SECTIONS: Mapping[str, Mapping[str, str]] = {
    "Running iwf": dict.fromkeys(["serve", "demo", "tui", "status", "stop", "doctor", "help"], ""),
    "Tasks": {
        "task": "Add, follow, answer, review and merge tasks.",
        "inbox": "See what needs you.",
        "workspace": "Register repositories, with their set-up and checks.",
        "plan": "Have an agent break a goal into tasks.",
        "attempts": "Compare several attempts at one task, and keep one.",
        "preview": "Run a task's version of the project.",
        "log": "Search the transcripts.",
        "overview": "See cost, time and outcomes.",
    },
    "Merging": {
        "queue": "Merge several tasks, checked together.",
        "history": "See what was merged, and what let it in.",
        "rules": "Set the risk classes, the reviewer and merging by a rule.",
        "pr": "Open, follow and merge pull requests.",
        "ticket": "Turn issues and tickets into tasks.",
        "connection": "Connect GitHub, GitLab and Jira.",
    },
    "Workflows and teams": {
        "workflow": "Check, save and start pipelines of agents.",
        "run": "Follow and steer a workflow's runs.",
        "team": "Set up and steer a team of roles.",
        "spec": "Have a team take a spec from plan to merge.",
        "handoff": "List or submit what one role hands to the next.",
        "gate": "Run the project's quality gates.",
        "ops": "Track the manual steps that handoffs ask for.",
        "memory": "Search and measure the teams' history.",
    },
    "Agents": {
        "runtime": "List the agent CLIs and their models.",
        "agent": "Save a runtime with your settings, under a name.",
        "instructions": "Keep a library of AGENTS.md files.",
        "limits": "Set the daily budget, and see how limits are enforced.",
        "runner": "Run agents on other machines.",
        "vault": "Unlock Bitwarden for saved agents.",
        "profile": "Edit Gentle AI's profiles.",
        "routing": "Edit Gentle AI's roles and their models.",
        "mcp": "",
    },
    "Devices": {
        "pair": "",
        "device": "List, rename and sign out browsers.",
        "token": "Replace the access token.",
        "network": "Choose where iwf can be reached.",
        "tailscale": "Serve iwf over HTTPS on your tailnet.",
        "notifications": "Choose what you are notified of.",
        "alert": "Send notifications to ntfy, Slack, Discord or a webhook.",
    },
    "Upkeep": {
        "config": "Change the settings that apply without a restart.",
        "service": "Start iwf at every login.",
        "desktop": "",
        "awake": "Keep the computer awake while agents work.",
        "update": "Look for a newer iwf, and install it.",
        "backup": "",
        "restore": "",
    },
}
"""The top-level commands, with a summary for each that is a group."""

SUMMARIES = {name: text for section in SECTIONS.values() for name, text in section.items()}
TASK_BASICS = ("add", "list", "show", "wait", "log", "answer", "send", "diff", "finish", "merge")
INTRODUCTION = """Launch, steer and review many coding agents, each in a git worktree of its own.

\b
  iwf demo                      try it, with no account
  iwf                           open the page
  iwf task add PROMPT --start   start an agent in this repository
"""


def sections_of(prefix: str) -> Mapping[str, Any]:
    if prefix == "task.":
        return {"Everyday commands": TASK_BASICS}
    return {} if prefix else SECTIONS


def first_sentence(command: click.Command) -> str:
    return command.get_short_help_str(limit=200)


class Described(click.Command):
    """Click says nothing of a command's arguments, or of how to pass one with spaces."""

    arguments: Mapping[str, str] = {}

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        if rows := [(name.upper(), text) for name, text in self.arguments.items() if text]:
            with formatter.section("Arguments"):
                formatter.write_dl(rows)
        super().format_options(ctx, formatter)

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        ctx.allow_extra_args = True
        if (extra := super().parse_args(ctx, args)) and not ctx.resilient_parsing:
            remedy = " Put quotes around text that has spaces." if self.arguments else ""
            ctx.fail(f"Too many arguments, from {extra[0]!r} on.{remedy}")
        return extra
