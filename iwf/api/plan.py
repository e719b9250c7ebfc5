"""Planning by an agent, and an agent's question to the user."""

from typing import Annotated

from msgspec import Struct

from .agent_choice import AgentChoice
from .operation import Operation, about, operation
from .task import Task, TaskId
from .workspace import Here

Drafts = Annotated[list[str], about("Only this draft; by default all of the workspace's.")]


@operation("plan.start", "POST /plans")
class StartPlanner(AgentChoice, Operation[Task]):
    """Give a goal to a planner agent. Its tasks appear on the board as drafts."""

    goal: Annotated[str, about("What is to be achieved.", reads="stdin")]
    workspace: Here = None
    base: Annotated[str | None, about("By default the repository's current branch.")] = None


class Proposal(Struct, forbid_unknown_fields=True):
    key: Annotated[str, about("A short name, for other tasks of this plan to use in after.")]
    title: Annotated[str, about("One line, which becomes the commit message.")]
    prompt: Annotated[str, about("All that its agent needs to know. It sees no other task.")]
    after: Annotated[list[str], about("The keys, or ids of tasks, to be merged before it.")] = []


@operation("plan.propose", "POST /plans/drafts", for_agents=True, command=False)
class ProposePlan(Operation[list[Task]]):
    """Propose tasks and the arrows between them. They are drafts until the user accepts them."""

    tasks: Annotated[list[Proposal], about("The whole graph.", min_length=1, max_length=200)]
    replace: Annotated[bool, about("Withdraw the drafts that you proposed before.")] = False
    workspace: Annotated[str | None, about("An agent's is its own.", reads="here")] = None


@operation("plan.accept", "POST /plans/accept")
class AcceptPlan(Operation[list[Task]]):
    """Accept drafts."""

    workspace: Here = None
    task: Drafts = []
    start: Annotated[bool, about("Also start those that wait for no other.")] = False


@operation("plan.dismiss", "POST /plans/dismiss", confirm="Delete these drafts?")
class DismissPlan(Operation[list[Task]]):
    """Delete drafts."""

    workspace: Here = None
    task: Drafts = []


class Reply(Struct):
    answer: Annotated[str | None, about("Null if there is none yet: ask the same again.")]


@operation("task.ask", "POST /tasks/{id}/ask", for_agents=True)
class AskUser(Operation[Reply]):
    """Ask the user a question, and wait for the answer. If that is null, ask the same again."""

    id: TaskId
    text: Annotated[str, about("The question.", reads="stdin", min_length=1, max_length=20_000)]
    option: Annotated[list[str], about("An answer to offer.", max_length=20)] = []
    wait: Annotated[float, about("Seconds to wait; by default 50.", ge=0, le=86_400)] = 50
