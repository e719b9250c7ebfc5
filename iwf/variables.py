"""The `IWF_` variables that a user can set, for `iwf help settings` and the manual."""

from typing import NamedTuple


class Variable(NamedTuple):
    name: str
    default: str
    meaning: str
    page: str = ""
    """Where the manual says more."""

    @property
    def explained(self) -> str:
        default = f" Default: {self.default}." if self.default else ""
        return f"{self.meaning}{default}".replace("`", "")


V = Variable
_ON_PATH = "found on PATH"
VARIABLES = {
    "Places": [
        V("HOME", "`~/.iwf`", "The data folder. Only the environment can set it."),
        V(
            "DATABASE_URL",
            "`sqlite:///iwf.db`",
            "A SQLite file; a relative one is in the data folder.",
        ),
        V("WORKTREES_DIR", "`worktrees`", "Where worktrees go.", "worktrees"),
        V("ATTACHMENTS_DIR", "`attachments`", "Where attachments go.", "steering"),
        V("AGENTS_FILES_DIR", "`agents-files`", "The AGENTS.md library.", "saved-agents"),
        V("GENTLE_PI_CONFIG_HOME", "`~/.pi/gentle-ai`", "Gentle AI's profiles.", "gentle-ai"),
        V("PI_AGENTS_DIR", "`~/.pi/agent/agents`", "Gentle AI's roles.", "gentle-ai"),
    ],
    "Network": [
        V("HOST", "`127.0.0.1`", "The only address to listen on.", "phone"),
        V("PORT", "9000, or the next free one", "0 takes any free port.", "phone"),
        V("ALLOWED_HOSTS", "", "Names to answer to, besides `localhost` and addresses.", "phone"),
        V("PUBLIC_URL", "", "The address of your own proxy.", "phone"),
        V("PREVIEW_URL", "", "Where a proxy serves previews.", "worktree-tools"),
        V("PUSH_CONTACT", "", "The `mailto:` address that push services are given.", "phone"),
        V("RELEASES_URL", "", "Where updates are looked for.", "always-on"),
        V("UPDATE_CHECK", "`on`", "`off` looks for updates only when you ask.", "always-on"),
    ],
    "Programs": [
        V("<RUNTIME>_BIN", _ON_PATH, "An agent's program, as in `IWF_CLAUDE_BIN`.", "agents"),
        V("AGENT_TOOLS", "`on`", "`off` keeps iwf's MCP tools from agents.", "planning"),
        V("BWRAP_BIN", _ON_PATH, "bubblewrap, for the sandbox.", "sandbox"),
        V("BW_BIN", _ON_PATH, "Bitwarden's command.", "credentials"),
        V("SYSTEMD_RUN_BIN", _ON_PATH, "`systemd-run`, for control groups.", "limits"),
        V("TAILSCALE_BIN", f"{_ON_PATH} or in the Mac app", "Tailscale's command.", "phone"),
    ],
    "Runners": [
        V(
            "NATS_URL",
            "a server that iwf starts",
            "Your own NATS cluster's URLs, with commas.",
            "runners",
        ),
        V("NATS_CREDS", "", "A `.creds` file for that cluster.", "runners"),
        V("NATS_REPLICAS", "1", "Copies of each stream in that cluster.", "runners"),
        V("NATS_BIN", f"{_ON_PATH} or in sbin", "`nats-server`.", "runners"),
        V("RUNNER_SILENCE_SECONDS", "15", "When a silent runner counts as unreachable.", "runners"),
        V("RUNNER_TOKEN", "", "On a runner, its token.", "runners"),
    ],
    "Retention, in days or forever": [
        V("KEEP_SNAPSHOTS_DAYS", "30", "A merged task's snapshots and raw output.", "backup"),
        V("KEEP_TRANSCRIPTS_DAYS", "365", "A merged task's transcript.", "backup"),
    ],
    "Times, in seconds": [
        V("PARK_SECONDS", "300", "When an idle agent is parked.", "steering"),
        V("SILENT_SECONDS", "120", "When a silent task is flagged.", "limits"),
        V("RATE_LIMIT_SECONDS", "900", "The wait if a rate limit names no end.", "steering"),
        V("CPU_WINDOW_SECONDS", "30", "How long an agent may exceed its CPU limit.", "limits"),
        V("AUDIT_SECONDS", "60", "How often an active team is audited.", "handoffs"),
        V("CONTINUE_SECONDS", "10", "The wait before auto-continue takes the next spec.", "teams"),
        V("SERVICE_SECONDS", "20", "The timeout for GitHub, GitLab and Jira.", "forges"),
        V("FORGE_SECONDS", "20", "The shortest wait between looks at a pull request.", "forges"),
    ],
}
