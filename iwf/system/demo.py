"""The sample repository and tasks of `iwf demo`."""

from pathlib import Path

from ..api.task import AddTask, ListTasks
from ..api.workspace import AddWorkspace
from ..engine.engine import Engine
from ..git import command as git
from ..lifecycle.transitions import CLOSED

_FILES = {
    "README.md": "# Bakery\n\nA small shop, for trying out iwf.\n",
    "specs/BAKE-1-gift-cards.md": "# Sell gift cards\n\nA card pays for any part of an order.\n",
    "prices.py": (
        'PRICES = {"loaf": 4.50, "bun": 1.20}\n\n\n'
        "def total(order: dict[str, int]) -> float:\n"
        "    return sum(PRICES[item] * count for item, count in order.items())\n"
    ),
}
_DISCOUNT = """cat >> prices.py <<'END'


def discounted(order: dict[str, int]) -> float:
    \"\"\"A dozen or more items cost a tenth less.\"\"\"
    rate = 0.9 if sum(order.values()) >= 12 else 1.0
    return round(total(order) * rate, 2)
END
echo 'Added discounted() to prices.py'"""


async def seed(engine: Engine) -> None:
    """Start a chain of tasks, unless an earlier one is still open."""
    path = engine.settings.home / "bakery"
    await _make_repository(path)
    workspace = await engine.call(AddWorkspace(str(path), runtime="demo"))
    if any(task.state not in CLOSED for task in await engine.call(ListTasks())):
        return

    async def add(title: str, prompt: str, *after: str, command: str | None = None) -> str:
        request = AddTask(prompt, title, workspace.name, start=True, after=list(after), finish=True)
        request.command = command
        return (await engine.call(request)).id

    discount = await add("Add a bulk discount", "Take a tenth off a dozen.", command=_DISCOUNT)
    menu = await add("Plan the menu", "Plan the menu, and ask me how much detail I want.")
    orders = await add("Design the order form", "Work slowly through the order form's design.")
    checkout = await add("Build the checkout", "Join the order form to prices.", discount, orders)
    await add("Write the launch notes", "Sum up the menu and the checkout.", menu, checkout)


async def _make_repository(path: Path) -> None:
    path.mkdir(exist_ok=True)
    await git.run(path, "init", "-q", "-b", "main")
    if (await git.attempt(path, "rev-parse", "-q", "--verify", "HEAD")).ok:
        return
    config = {"user.name": "iwf demo", "user.email": "demo@localhost", "commit.gpgSign": "false"}
    for name, value in config.items():
        await git.run(path, "config", name, value)
    for name, text in _FILES.items():
        (path / name).parent.mkdir(exist_ok=True)
        (path / name).write_text(text)
    await git.run(path, "add", "-A")
    await git.run(path, "commit", "-q", "--no-verify", "-m", "Open the bakery")
