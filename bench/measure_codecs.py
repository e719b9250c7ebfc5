"""Lines shaped like each CLI's own: 48 pieces of text, then a command and its 2 kB of output."""

import json
import time

from iwf.agents.runtimes import RUNTIMES
from iwf.api.events import Output

ID = "5c95b5aa-a281-4946-a300-3d241952bfdc"
WORDS, PRINTED, GIVEN = "a few more words ", "a line of output\n" * 120, {"command": "make test"}
BLOCKS = [{"type": "text", "text": PRINTED}]


def claude(words):
    tail = {"session_id": ID, "parent_tool_use_id": None, "uuid": ID, "api_message_id": ID}
    delta = {
        "type": "content_block_delta",
        "index": 0,
        "delta": {"type": "text_delta", "text": words},
    }
    use = {"type": "tool_use", "id": ID, "name": "Bash", "input": GIVEN}
    result = {"type": "tool_result", "tool_use_id": ID, "content": PRINTED}
    return (
        {"type": "stream_event", "event": delta, **tail},
        {"type": "assistant", "message": {"id": ID, "content": [use]}, **tail},
        {"type": "user", "message": {"role": "user", "content": [result]}, **tail},
    )


def codex(words):
    where = {"threadId": ID, "turnId": ID}
    item = {"type": "commandExecution", "id": ID, "command": "/bin/bash -lc 'make test'"}
    item |= {"commandActions": [{"type": "unknown", **GIVEN}], "status": "inProgress"}
    done = item | {"status": "completed", "aggregatedOutput": PRINTED, "exitCode": 0}
    return (
        {"method": "item/agentMessage/delta", "params": {**where, "itemId": ID, "delta": words}},
        {"method": "item/started", "params": {"item": item, **where}},
        {"method": "item/completed", "params": {"item": done, **where}},
    )


def pi(words):
    zeros = dict.fromkeys(("input", "output", "cacheRead", "cacheWrite", "total"), 0)
    change = {"type": "text_delta", "contentIndex": 0, "delta": words}
    call = {"toolCallId": ID, "toolName": "bash"}
    return (
        {
            "type": "message_update",
            "usage": {**zeros, "cost": zeros},
            "assistantMessageEvent": change,
        },
        {"type": "tool_execution_start", "args": GIVEN, **call},
        {"type": "tool_execution_end", "result": {"content": BLOCKS}, "isError": False, **call},
    )


def acp(words):
    call, output = {"toolCallId": ID}, [{"type": "content", "content": BLOCKS[0]}]
    updates = {
        "agent_message_chunk": {"messageId": ID, "content": {"type": "text", "text": words}},
        "tool_call": call | {"status": "in_progress", "kind": "execute", "rawInput": GIVEN},
        "tool_call_update": call | {"status": "completed", "content": output},
    }
    return [
        {
            "jsonrpc": "2.0",
            "method": "session/update",
            "params": {"sessionId": ID, "update": {"sessionUpdate": kind, **fields}},
        }
        for kind, fields in updates.items()
    ]


def seconds(name, lines):
    codec = RUNTIMES[name].codec(
        ready=True, running=True, **({"thread": ID} if name == "codex" else {})
    )
    began = time.process_time()
    found = [outcome for line in lines for outcome in codec.decode(line)]
    took = time.process_time() - began
    assert len(found) == len(lines) and not any(isinstance(event, Output) for event in found)
    return took


def measure():
    for shape in (claude, codex, pi, acp):
        name = shape.__name__
        text, call, result = (json.dumps(line).encode() for line in shape(WORDS))
        lines = ([text] * 48 + [call, result]) * 2000
        yield (
            f"The {name} codec, ordinary events",
            f"{len(lines) / seconds(name, lines):,.0f} a second",
        )
        huge = json.dumps(shape("x" * 10**7)[0]).encode()
        yield "  one line of 10 MB", f"{seconds(name, [huge]) * 1000:.0f} ms"
