"""A stdio MCP server. Only the user at the terminal may approve its tool `deploy`; `sign_up` shows a form."""

import json
import sys
from typing import Any

REGISTER = ("claude", "mcp", "add", "--scope", "user", "demo", "--", sys.executable, __file__)

TOOLS = [
    {"name": "deploy", "inputSchema": {"type": "object"}, "_meta": {"anthropic/requiresUserInteraction": True}},
    {"name": "sign_up", "inputSchema": {"type": "object"}},
    {"name": "status", "inputSchema": {"type": "object"}},
]
FORM = {"message": "Your name?", "requestedSchema": {"type": "object", "properties": {"name": {"type": "string"}}}}
RESULTS = {
    "initialize": {
        "protocolVersion": "2025-11-25",
        "serverInfo": {"name": "demo", "version": "1"},
        "capabilities": {"tools": {}},
    },
    "tools/list": {"tools": TOOLS},
    "tools/call": {"content": [{"type": "text", "text": "Deployed"}]},
}


def respond(message: dict[str, Any]) -> dict[str, Any]:
    match message:
        # The form takes the call's id, so its answer tells which call to end.
        case {"method": "tools/call", "params": {"name": "sign_up"}}:
            return {"method": "elicitation/create", "params": FORM}
        case {"result": {"action": action} as result}:
            return {"result": {"content": [{"type": "text", "text": f"Form: {action} {result.get('content')}"}]}}
        case {"method": method} if method in RESULTS:
            return {"result": RESULTS[method]}
        case _:
            return {"error": {"code": -32601, "message": "unknown method"}}


if __name__ == "__main__":
    for message in map(json.loads, sys.stdin):
        if "id" in message:
            print(json.dumps({"jsonrpc": "2.0", "id": message["id"], **respond(message)}), flush=True)
