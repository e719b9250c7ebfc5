"""Gentle AI's choice of a model for each role: its global routing, and its named profiles."""

from typing import Annotated, Literal

from msgspec import Struct

from .operation import Operation, about, operation

Effort = Literal["off", "minimal", "low", "medium", "high", "xhigh", "max"]
Name = Annotated[str, about("The profile's name.")]
NewName = Annotated[str, about("Letters, digits, dots, dashes and underscores.")]
RoleName = Annotated[str, about("The role, such as sdd-apply.")]
ModelId = Annotated[str | None, about("As provider/model. Left out, it is inherited.")]
RouteEffort = Annotated[Effort | None, about("How hard it thinks. Left out, it is inherited.")]
Seen = Annotated[str | None, about("Refuse unless the files are still at this version.")]
Exported = Annotated[str, about("The text of an exported file.", reads="stdin")]


class Route(Struct):
    """What is None is inherited."""

    model: str | None = None
    effort: str | None = None


class Role(Struct):
    name: str
    description: str = ""


class Profiles(Struct):
    file: str
    version: str
    active: str | None
    profiles: Annotated[dict[str, dict[str, Route]], about("Each profile's routes, by role.")]


class Routing(Struct):
    file: str
    version: str
    routes: dict[str, Route]


@operation("profile.list", "GET /gentle/profiles")
class ListProfiles(Operation[Profiles]):
    """Show Gentle AI's profiles."""


@operation("profile.add", "POST /gentle/profiles")
class AddProfile(Operation[Profiles]):
    """Create a profile: empty, a copy of another, or a copy of the global routing."""

    name: NewName
    copy: Annotated[str | None, about("The profile to duplicate.")] = None
    from_routing: Annotated[bool, about("Start from the global routing.")] = False
    seen: Seen = None


@operation("profile.rename", "POST /gentle/profiles/{name}/rename")
class RenameProfile(Operation[Profiles]):
    """Rename a profile. Tasks and saved agents that use it follow."""

    name: Name
    to: NewName
    seen: Seen = None


@operation("profile.delete", "POST /gentle/profiles/{name}/delete", confirm="Delete this profile?")
class DeleteProfile(Operation[Profiles]):
    """Delete a profile that is neither active nor in use."""

    name: Name
    seen: Seen = None


@operation("profile.route", "POST /gentle/profiles/{name}/route")
class RouteInProfile(Operation[Profiles]):
    """Set a role's model and effort in a profile. The role orchestrator is the main agent."""

    name: Name
    role: RoleName
    model: ModelId = None
    effort: RouteEffort = None
    seen: Seen = None


@operation(
    "profile.activate",
    "POST /gentle/profiles/{name}/activate",
    confirm="Replace the global routing with this profile?",
)
class ActivateProfile(Operation[Profiles]):
    """Make a profile's routes the global routing."""

    name: Name
    seen: Seen = None


@operation("profile.export", "GET /gentle/profiles/{name}/export")
class ExportProfile(Operation[str]):
    """Print a profile in Gentle AI's export format."""

    name: Name


@operation("profile.import", "POST /gentle/profile-import")
class ImportProfile(Operation[Profiles]):
    """Add an exported profile. It never replaces one."""

    text: Exported
    name: Annotated[str | None, about("Another name than the file gives it.")] = None
    seen: Seen = None


@operation("routing.show", "GET /gentle/routing")
class ShowRouting(Operation[Routing]):
    """Show Gentle AI's global routing."""


@operation("routing.set", "POST /gentle/routing")
class SetRoute(Operation[Routing]):
    """Set a role's model and effort in the global routing."""

    role: RoleName
    model: ModelId = None
    effort: RouteEffort = None
    seen: Seen = None


@operation("routing.export", "GET /gentle/routing/export")
class ExportRouting(Operation[str]):
    """Print the global routing in Gentle AI's export format."""


@operation("routing.import", "POST /gentle/routing/import", confirm="Replace the global routing?")
class ImportRouting(Operation[Routing]):
    """Replace the global routing with an exported one."""

    text: Exported
    seen: Seen = None


@operation("routing.roles", "GET /gentle/roles")
class ListGentleRoles(Operation[list[Role]]):
    """List the roles that Gentle AI can hand work to."""


@operation("routing.add_role", "POST /gentle/roles")
class AddGentleRole(Operation[list[Role]]):
    """Create a role for Gentle AI."""

    role: RoleName
    prompt: Annotated[str, about("Its instructions.", reads="stdin")]
    description: Annotated[str, about("When the orchestrator should use it.")] = ""
    tools: Annotated[list[str], about("A tool that it may use.")] = []
