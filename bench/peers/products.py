"""How each product is started and given work. All keep their default settings."""

import subprocess
import time
from contextlib import suppress

import httpx
from msgspec.structs import replace

from iwf.client.server import Server
from tests.support.instance import Instance, eventually


class Product:
    """A task is whatever `add` returns. Pages are given as paths."""

    port = 7000
    has_diff = True
    script = ""
    follow_script = "null"
    """Runs in each page before the page's own scripts."""
    board = "/"

    def __init__(self, installed, home, repo):
        self.installed, self.home, self.repo = installed, home, repo
        self.server = Server(0, f"http://127.0.0.1:{self.port}", "", "")
        self.http = httpx.Client(base_url=self.server.url, timeout=120)

    def launch(self, probe, *command, **env):
        with (self.home / "server.log").open("w") as log:
            process = subprocess.Popen(
                ["env", *(f"{name}={value}" for name, value in env.items()), *map(str, command)],
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                cwd=self.home,
            )
        self.server = replace(self.server, pid=process.pid)

        def answers():
            with suppress(httpx.TransportError):
                return self.http.get(probe).is_success

        eventually(answers, 60)

    def get(self, path, **params):
        return self.http.get(path, params=params).raise_for_status().json()

    def post(self, path, body, method="POST", **params):
        return self.http.request(method, path, json=body, params=params).raise_for_status().json()

    def fill(self, titles):
        """Put tasks that do not start on the board."""
        for title in titles:
            self.add(title)

    def sign_in(self, page):
        pass

    def diff(self, task):
        return self.log(task)


class Iwf(Product):
    def open(self):
        self.iwf = Instance(self.home / "iwf", IWF_CLAUDE_BIN=str(self.home / "bin/claude"))
        self.server = self.iwf.start().server
        self.workspace = self.iwf.client.workspace.add(self.repo).name

    def add(self, title):
        return self.iwf.task.add(title, workspace=self.workspace, base="main").id

    def start(self, task):
        self.iwf.task.start(task)

    def sign_in(self, page):
        page.goto(self.server.login_url)
        page.get_by_role("main").wait_for()
        page.goto("about:blank")

    def log(self, task):
        return f"/?task={task}"

    def diff(self, task):
        return f"/?task={task}&view=diff"


class VibeKanban(Product):
    # No address leads to the diff, so the page clicks its tab the moment that there is one.
    script = """
    if (location.hash === "#diff") new MutationObserver((_, observer) => {
      const buttons = [...document.querySelectorAll("button")];
      const tab = buttons.find((button) => button.textContent.startsWith("Diffs"));
      if (tab) { observer.disconnect(); tab.click(); }
    }).observe(document, { childList: true, subtree: true });
    """

    # Its log often loses the end, and then draws no new lines.
    follow_script = """void setInterval(() => {
      const log = document.querySelector("[data-virtuoso-scroller]");
      log.scrollTop = log.scrollHeight;
    }, 50)"""

    def open(self):
        program = self.installed / "vibe-kanban"
        self.launch("/api/info", program, HOST="127.0.0.1", BACKEND_PORT=self.port)
        config = self.get("/api/info")["data"]["config"]
        for dialog in ("disclaimer", "onboarding", "github_login", "telemetry"):
            config[f"{dialog}_acknowledged"] = True
        config |= {"analytics_enabled": False, "show_release_notes": False}
        config["notifications"] |= {"sound_enabled": False, "push_enabled": False}
        self.post("/api/config", config, "PUT")
        project = {"name": "repo", "git_repo_path": str(self.repo), "use_existing_repo": True}
        self.project = self.post("/api/projects", project)["data"]["id"]
        self.board = f"/projects/{self.project}/tasks"
        self.attempts = {}

    def add(self, title):
        return self.post("/api/tasks", {"project_id": self.project, "title": title})["data"]["id"]

    def start(self, task):
        attempt = {"task_id": task, "base_branch": "main"}
        attempt["executor_profile_id"] = {"executor": "CLAUDE_CODE"}
        self.attempts[task] = self.post("/api/task-attempts", attempt)["data"]["id"]

    def log(self, task):
        return f"{self.board}/{task}/attempts/{self.attempts[task]}/full"

    def diff(self, task):
        return f"{self.log(task)}#diff"


class ClineKanban(Product):
    script = 'localStorage["kanban.onboarding.dialog.shown"] = "true";'

    def open(self):
        program = [
            self.installed / part for part in ("node/bin/node", "node_modules/kanban/dist/cli.js")
        ]
        options = ["--port", self.port, "--no-open"]
        self.launch("/api/trpc/projects.list", *program, *options, KANBAN_NO_AUTO_UPDATE=1)
        added = self.post("/api/trpc/projects.add", {"path": str(self.repo)})
        self.workspace = added["result"]["data"]["project"]["id"]
        self.board = f"/{self.workspace}"

    def _call(self, procedure, body):
        self.post(f"/api/trpc/{procedure}", body, workspaceId=self.workspace)

    def fill(self, titles, column="backlog"):
        """It has no call that adds a card: its page saves the whole board."""
        state = self.get("/api/trpc/workspace.getState", workspaceId=self.workspace)
        state = state["result"]["data"]
        cards = next(c for c in state["board"]["columns"] if c["id"] == column)["cards"]
        same = {"startInPlanMode": False, "baseRef": "main", "createdAt": 0, "updatedAt": 0}
        cards += [{"id": title.replace(" ", ""), "prompt": title, **same} for title in titles]
        saved = {key: state[key] for key in ("board", "sessions")}
        self._call("workspace.saveState", saved | {"expectedRevision": state["revision"]})
        return cards[-1]["id"]

    def add(self, title):
        return self.fill([title], "in_progress")

    def start(self, task):
        place = {"taskId": task, "baseRef": "main"}
        self._call("workspace.ensureWorktree", place)
        self._call("runtime.startTaskSession", place | {"prompt": task, "agentId": "claude"})

    def log(self, task):
        return f"{self.board}?task={task}"


class Kanbot(Product):
    has_diff = False

    def open(self):
        options = ["--port", self.port, "--no-open", "--concurrency", 32]
        program = [self.installed / "venv/bin/python", "-m", "kanbot", "up"]
        self.launch("/api/health", *program, *options, KANBOT_NO_UPDATE_CHECK=1)
        eventually(lambda: self.get("/api/runners")["runners"])
        self.first = self._new_board()

    def _new_board(self):
        board = {"name": str(time.time()), "repo_path": str(self.repo)}
        return self.post("/api/boards", board)["board"]["id"]

    def _card(self, board, title):
        card = {"title": title, "prompt": title, "agent": "claude", "isolate": True}
        return self.post(f"/api/boards/{board}/cards", card)["id"]

    def fill(self, titles):
        for title in titles:
            self._card(self.first, title)

    def add(self, title):
        """A board runs one card at a time."""
        return self._card(self._new_board(), title)

    def start(self, task):
        self.post(f"/api/cards/{task}/run", {})

    def log(self, task):
        def pane():
            time.sleep(0.2)
            return [p["id"] for p in self.get("/api/panes")["panes"] if p["card_id"] == task]

        return f"/#pane={eventually(pane)[0]}"


PRODUCTS = {"iwf": Iwf, "vibe-kanban": VibeKanban, "Cline Kanban": ClineKanban, "kanbot": Kanbot}
