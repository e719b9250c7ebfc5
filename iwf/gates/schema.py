"""Changing a schema: its types are generated again, and a change that breaks that is undone."""

from ..api.gates import GateResult
from .site import Site, paths_of


async def regenerate(site: Site, backup: str) -> GateResult | None:
    """None unless the schema differs from the one in the commit `backup`."""
    schema = site.config.schema
    if not await _is_due(site, backup):
        return None
    await site.keep("schema-backup", backup)
    result = (await site.run(schema.generate_command)).result("schema", schema.generate_command)
    if not result.passed:
        attempt = await roll_back(site, backup)
        result.summary += (
            f". The schema and its types are rolled back. See the attempt with: "
            f"git diff {backup[:12]} {attempt[:12]}"
        )
    return result


async def roll_back(site: Site, backup: str) -> str:
    """Returns a commit that keeps the attempt."""
    schema = site.config.schema
    return await site.put_back(backup, lambda path: schema.defines(path) or schema.generates(path))


async def freshness(site: Site, old: str) -> GateResult | None:
    """Whether the types were generated after the schema's change. The files end as they began."""
    schema = site.config.schema
    if not await _is_due(site, old):
        return None
    before = await site.worktree.snapshot()
    result = (await site.run(schema.generate_command)).result("schema", schema.generate_command)
    after = await site.put_back(before, schema.generates)
    stale = list(filter(schema.generates, paths_of(await site.changes(before, after))))
    if result.passed and stale:
        summary = f"{stale[0]} is out of date. Run: {schema.generate_command}"
        return GateResult("schema", False, summary)
    return result


async def _is_due(site: Site, old: str) -> bool:
    schema = site.config.schema
    if not (schema.enabled and schema.generate_command and site.config.wants("schema")):
        return False
    changed = paths_of(await site.changes(old, await site.worktree.snapshot()))
    return any(map(schema.defines, changed))
