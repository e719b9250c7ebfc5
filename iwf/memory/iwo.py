"""IWO's memory variables, as iwf's settings."""

from collections.abc import Mapping

from ..api.memory import SetMemory

_FIELDS = {
    "QDRANT_URL": "qdrant_url",
    "QDRANT_API_KEY": "qdrant_key",
    "NEO4J_URI": "neo4j_uri",
    "NEO4J_USER": "neo4j_user",
    "NEO4J_PASSWORD": "neo4j_password",
    "OLLAMA_URL": "ollama_url",
    "OLLAMA_MODEL": "ollama_model",
}


def memory_settings(values: Mapping[str, str | None]) -> SetMemory | None:
    """The names come without `IWO_`. None if the variables name no store, or turn memory off."""
    if (values.get("ENABLE_MEMORY") or "").strip().lower() in ("0", "false", "no", "off"):
        return None
    request = SetMemory()
    for name, field in _FIELDS.items():
        setattr(request, field, (values.get(name) or "").strip() or None)
    if request.qdrant_url and request.ollama_model:
        # Only the same model's vectors fit into the collection that IWO made.
        request.qdrant_collection = "iwo_pipeline_history"
    return request if request.qdrant_url or request.neo4j_uri else None
