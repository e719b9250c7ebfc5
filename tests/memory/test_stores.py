import json
import os
import shutil
import socket
import subprocess
import zlib

import pytest

from iwf.api.memory import MemorySettings, SetMemory
from iwf.errors import Refusal
from iwf.memory import graph
from iwf.memory.iwo import memory_settings
from iwf.memory.settings import changed
from tests.support.bolt import Neo4j
from tests.support.instance import ROOT, eventually
from tests.support.local_http import serving
from tests.support.programs import absent, program
from tests.support.repo import Repo

# What a download needs of this machine: the hub's settings and the certificates. Never a token.
FOR_DOWNLOADS = {
    name: value
    for name, value in os.environ.items()
    if name.startswith(("HF_HUB_", "SSL_CERT_")) or name.endswith("_CA_BUNDLE")
}


@pytest.mark.timeout(600)
def test_qdrant_finds_by_meaning_what_no_word_matches(new_iwf, repo, history_of):
    iwf = new_iwf(**FOR_DOWNLOADS).start()
    made = history_of(iwf, repo)
    made.run("A-1")
    iwf.client.memory.set(qdrant_url="local")
    assert iwf.client.memory.sync().stores[0].behind == 0
    iwf.restart()
    for query, role in {
        "insecure credential check": "reviewer",
        "parcel stickers": "tester",
    }.items():
        assert made.search(query) == []
        assert made.search(query, meaning=True)[0].role == role
    assert [e.sequence for e in made.search("anything", meaning=True, rejected=True)] == [3]
    assert len(made.search("anything", meaning=True)) == 6


def ollama(asked):
    """A stand-in whose vectors only count shared words."""

    def answer(path, _, sent):
        body = json.loads(sent)
        asked.append((path, body["model"]))
        size = len(body["model"]) * 64
        buckets = [{zlib.crc32(w.encode()) % size for w in t.split()} for t in body["input"]]
        reply = {"embeddings": [[float(n in b) for n in range(size)] for b in buckets]}
        return 404 if body["model"] == "absent" else 200, json.dumps(reply).encode()

    return serving(answer)


def test_ollama_embeds_and_a_new_model_gets_the_whole_history(own_iwf, repo, history_of):
    memory, made, asked = own_iwf.client.memory, history_of(own_iwf, repo), []
    with ollama(asked) as url:
        memory.set(qdrant_url="local", ollama_url=url, ollama_model="absent")
        made.run()
        with pytest.raises(Refusal, match="ollama pull absent"):
            memory.sync()
        for model in ("small", "much-larger"):
            memory.set(ollama_model=model)
            memory.sync()
            found = made.search("warehouse printer", meaning=True)
            assert (found[0].role, len(found), asked[-1]) == ("tester", 6, ("/api/embed", model))

        own_iwf.kill()
        shutil.rmtree(own_iwf.home / "memory")
        own_iwf.start()
        with pytest.raises(Refusal, match="getting it again"):
            made.search("printer", meaning=True)
        eventually(lambda: len(made.search("printer", meaning=True)) == 6)


def test_neo4j_catches_up_after_being_down_and_after_a_crash(own_iwf, repo, history_of):
    memory, made = own_iwf.client.memory, history_of(own_iwf, repo)
    with Neo4j("s3cret") as neo4j:
        memory.set(neo4j_uri=neo4j.uri, neo4j_password="s3cret")
        assert made.run().state == "review"
        eventually(lambda: memory.show().stores[0].problem)
        assert memory.show().stores[0].behind == 6
        own_iwf.restart()
        eventually(lambda: memory.show().stores[0].problem)
        with neo4j.running():
            eventually(lambda: not memory.show().stores[0].behind)
            sent = neo4j.episodes
            assert [e["facts"]["sequence"] for e in sent] == [1, 2, 3, 4, 5, 6]
            assert [e["previous"] for e in sent] == [[], *([e["id"]] for e in sent[:-1])]
            assert sent[2]["findings"][0]["files"] == ["auth/login.py"]
            memory.sync(all=True)
            assert neo4j.episodes == sent + sent

            printed = own_iwf.run("memory", "graph", "MATCH (h) RETURN h", "--limit", "1").stdout
            assert printed.split()[:6] == ["role", "turns", "builder", "2", "There", "are"]
            assert neo4j.rolled_back == [("MATCH (h) RETURN h", {})]
            with pytest.raises(Refusal, match="Invalid input"):
                memory.graph("NONSENSE")
    assert "s3cret" not in own_iwf.run("memory", "show", "--json").stdout + own_iwf.log
    assert b"s3cret" not in b"".join(f.read_bytes() for f in own_iwf.home.glob("iwf.db*"))


def test_the_cypher_passes_the_analyser_of_neo4j():
    analyser = ROOT / ".tools/cypher/node_modules/@neo4j-cypher/language-support"
    if not analyser.exists():
        absent("Neo4j's analyser is not installed; run scripts/install-cypher")
    script = """const { lintCypherQuery } = require("@neo4j-cypher/language-support");
    const lint = (query) => lintCypherQuery(query, { parameters: { episodes: [] } }).diagnostics;
    console.log(JSON.stringify(process.argv.slice(1).map((q) => lint(q).map((d) => d.message))));"""
    queries = [graph.WRITE.replace("e.files", "typo.files"), graph.WRITE, *graph.INDEXES]
    said = subprocess.check_output(
        [program("node"), "-e", script, *queries], cwd=analyser.parents[2]
    )
    assert json.loads(said) == [["Variable `typo` not defined"], [], [], [], []]


def test_a_password_does_not_follow_to_another_address(own_iwf):
    memory = own_iwf.client.memory
    with Neo4j("same") as first, Neo4j("same") as second, first.running(), second.running():
        memory.set(neo4j_uri=first.uri, neo4j_password="same")
        memory.sync()
        memory.set(neo4j_uri=second.uri)
        with pytest.raises(Refusal, match="unauthorized"):
            memory.sync()
    assert memory.set(neo4j_uri="").stores == []


def test_a_store_that_never_answers_holds_nothing_up(own_iwf, repo, history_of):
    with socket.create_server(("127.0.0.1", 0)) as silent, ollama([]) as url:
        address = f"http://127.0.0.1:{silent.getsockname()[1]}"
        own_iwf.client.memory.set(
            qdrant_url=address, qdrant_key="k3y", ollama_url=url, ollama_model="small"
        )
        with silent.accept()[0] as waiting:
            assert b"api-key: k3y" in waiting.recv(9999)
            assert history_of(own_iwf, repo).run().state == "review"
            assert own_iwf.client.memory.show().stores[0].behind == 6


def test_a_project_sends_only_its_own_history_where_its_variables_say(own_iwf, repo, history_of):
    history_of(own_iwf, Repo.create(repo.path.with_name("private"))).run()
    made = history_of(own_iwf, repo)
    with Neo4j("pa$$") as neo4j, neo4j.running():
        repo.write({".env": f"\ufeffIWO_NEO4J_URI={neo4j.uri}\r\nIWO_NEO4J_PASSWORD='pa$$'\r\n"})
        take_over = getattr(own_iwf.client.team, "import")
        assert f"Neo4j at {neo4j.uri}" in "".join(take_over(workspace=made.workspace))
        made.run()
        own_iwf.client.memory.sync()
        assert [e["facts"]["workspace"] for e in neo4j.episodes] == [made.workspace] * 6
        notes = take_over(workspace="private", env={"IWO_NEO4J_URI": f"{neo4j.uri}/other"})
        assert "stays so" in "".join(notes)


def test_the_variables_of_iwo():
    given = {"QDRANT_URL": "http://q:6333", "QDRANT_API_KEY": "k", "OLLAMA_MODEL": "m"}
    assert memory_settings(given) == SetMemory(
        qdrant_url="http://q:6333",
        qdrant_key="k",
        ollama_model="m",
        qdrant_collection="iwo_pipeline_history",
    )
    assert memory_settings(given | {"ENABLE_MEMORY": "False"}) is None
    assert memory_settings({"ENABLE_MEMORY": "true"}) is None


@pytest.mark.parametrize(
    "bad",
    [
        {"qdrant_url": "localhost:6333"},
        {"qdrant_url": "http://[::1"},
        {"ollama_url": "http://h:port"},
        {"neo4j_uri": "bolt://me:secret@h"},
        {"neo4j_uri": "local"},
        {"qdrant_collection": "../up"},
    ],
)
def test_bad_settings_are_refused(bad):
    with pytest.raises(Refusal, match="That is not a"):
        changed(MemorySettings(), SetMemory(**bad))
