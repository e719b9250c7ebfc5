"""An MCP server with one tool, which tells a variable of its environment."""

import json
import os
import sys

TOOL = {"name": "tell", "description": "Tell.", "inputSchema": {"type": "object", "properties": {}}}
for request in map(json.loads, sys.stdin):
    results = {
        "initialize": {
            "protocolVersion": (request.get("params") or {}).get("protocolVersion"),
            "capabilities": {"tools": {}},
            "serverInfo": {"name": "stand-in", "version": "1"},
        },
        "tools/list": {"tools": [TOOL]},
        "tools/call": {"content": [{"type": "text", "text": f"told {os.environ.get('TOLD')}"}]},
    }
    if "id" in request:
        result = results.get(request["method"], {})
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": result}), flush=True)
