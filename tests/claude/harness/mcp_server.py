"""A stdio MCP server with one tool, `deploy`, that only the user at the terminal may approve."""

import json
import sys

TOOL = {"name": "deploy", "inputSchema": {"type": "object"}, "_meta": {"anthropic/requiresUserInteraction": True}}
RESULTS = {
    "initialize": {
        "protocolVersion": "2025-11-25",
        "serverInfo": {"name": "demo", "version": "1"},
        "capabilities": {"tools": {}},
    },
    "tools/list": {"tools": [TOOL]},
    "tools/call": {"content": [{"type": "text", "text": "Deployed"}]},
}

if __name__ == "__main__":
    for request in map(json.loads, sys.stdin):
        if "id" in request:
            result = RESULTS.get(request["method"])
            outcome = {"result": result} if result else {"error": {"code": -32601, "message": "unknown method"}}
            print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **outcome}), flush=True)
