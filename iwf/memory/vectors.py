"""Search by meaning, in Qdrant. This module needs the `qdrant` extra."""

import hashlib
from collections.abc import Callable
from pathlib import Path

import httpx
import msgspec
from qdrant_client import QdrantClient, models

from ..api.memory import LOCAL, Episode, MemorySettings
from ..errors import Refusal, unavailable
from .history import Filter, words_of
from .mirror import REQUEST_SECONDS

MODEL = "Xenova/all-MiniLM-L6-v2"
OLLAMA_URL = "http://localhost:11434"
OLLAMA_SECONDS = 120
Embed = Callable[[list[str]], list[list[float]]]


def _built_in(cache: Path) -> Embed:
    from fastembed import TextEmbedding
    from fastembed.common.model_description import ModelSource, PoolingType

    if all(known["model"] != MODEL for known in TextEmbedding.list_supported_models()):
        TextEmbedding.add_custom_model(MODEL, PoolingType.MEAN, True, ModelSource(hf=MODEL), 384)
    try:
        model = TextEmbedding(MODEL, str(cache), threads=1)
    except Exception as error:
        raise unavailable(
            f"The embedding model could not be loaded: {error}",
            "Let iwf reach huggingface.co once, or use Ollama: iwf memory set --ollama-model NAME",
        ) from None
    return lambda texts: [vector.tolist() for vector in model.embed(texts, batch_size=4)]


def _ollama(url: str, model: str) -> Embed:
    def embed(texts: list[str]) -> list[list[float]]:
        asked = {"model": model, "input": texts}
        try:
            reply = httpx.post(f"{url}/api/embed", json=asked, timeout=OLLAMA_SECONDS)
            return list(reply.raise_for_status().json()["embeddings"])
        except (httpx.HTTPError, ValueError, KeyError) as error:
            raise unavailable(
                f"Ollama at {url} gave no embeddings: {str(error).partition(chr(10))[0]}",
                f"Start it, and run: ollama pull {model}",
            ) from None

    return embed


class Vectors:
    def __init__(
        self, settings: MemorySettings, key: str, folder: Path, refill: Callable[[], object]
    ) -> None:
        """`refill` is called when the collection had to be made, as after a restore."""
        self._refill = refill
        self._collection = settings.qdrant_collection
        self._model = settings.ollama_model or MODEL
        self._embed = (
            _ollama(settings.ollama_url or OLLAMA_URL, self._model)
            if settings.ollama_model
            else _built_in(folder / "models")
        )
        if settings.qdrant_url == LOCAL:
            for_model = hashlib.sha256(self._model.encode()).hexdigest()[:8]
            self._client = QdrantClient(path=str(folder / f"qdrant-{for_model}"))
        else:
            self._client = QdrantClient(
                settings.qdrant_url,
                port=None,
                api_key=key or None,
                timeout=REQUEST_SECONDS,
                check_compatibility=False,
            )

    def write(self, episodes: list[Episode]) -> None:
        vectors = self._embed([words_of(e) or e.spec for e in episodes] or ["test"])
        self._prepare(len(vectors[0]))
        points = [
            models.PointStruct(
                id=episode.id,
                vector=vector,
                payload=msgspec.to_builtins(episode) | {"embedded_by": self._model},
            )
            for episode, vector in zip(episodes, vectors, strict=bool(episodes))
        ]
        if points:
            self._client.upsert(self._collection, points)

    def search(self, query: str, only: Filter, limit: int) -> list[str]:
        """Ids, nearest first. Points that others wrote to the collection are left out."""
        wanted = only.wanted() | {"embedded_by": self._model}
        conditions: list[models.Condition] = [
            models.FieldCondition(key=name, match=models.MatchValue(value=value))
            for name, value in wanted.items()
        ]
        [vector] = self._embed([query])
        if self._prepare(len(vector)):
            raise unavailable("Qdrant had lost the history, and is getting it again.", "Try again.")
        found = self._client.query_points(
            self._collection, vector, query_filter=models.Filter(must=conditions), limit=limit
        )
        return [str(point.id) for point in found.points]

    def close(self) -> None:
        self._client.close()

    def _prepare(self, size: int) -> bool:
        """Whether the collection is new."""
        if is_new := not self._client.collection_exists(self._collection):
            shape = models.VectorParams(size=size, distance=models.Distance.COSINE)
            self._client.create_collection(self._collection, shape)
            self._refill()
        held = self._client.get_collection(self._collection).config.params.vectors
        if getattr(held, "size", None) != size:
            raise Refusal(
                f"The collection {self._collection} holds another model's vectors.",
                "Name a new one: iwf memory set --qdrant-collection NAME",
            )
        return is_new
