"""Made-up sessions and one prompt of each kind, played through the real hook."""

from collections.abc import Callable
from itertools import count
from typing import Any

from harness.machine import Machine
from harness.stand_in import Hook, StandIn, recorded

_call_ids = count()

PLAN = """## Move image resizing to a queue

1. Add a `resize_jobs` table and its migration.
2. Have **uploads** enqueue a job and return at once.
3. Run two workers, and retry a failed job three times.

Existing thumbnails stay as they are."""

RICH_REPLY = """Three packages are out of date:

| Package | Installed | Latest | Remarks |
|---|--:|--:|---|
| express | 4.18.2 | 5.1.0 | Routes with wildcards need new names |
| typescript | 5.2.2 | 5.9.3 | No changes needed |

```js
// Express 5 wants a name for each wildcard.
app.get("/files/*path", (request) => send(request.params.path, 200));
```

Shall I update them?"""

BEFORE = """export function total(cart) {
  const sum = subtotal(cart);
  return sum * (1 + TAX);
}"""
AFTER = """export function total(cart) {
  const sum = subtotal(cart);
  const tax = Math.round(sum * TAX);
  return sum + tax;
}"""

# Which line of a diff is under the reader's bar, once the page has had its frames to settle.
LINE_AT_TOP = """async () => {
    for (let frame = 0; frame < 3; frame++) await new Promise(requestAnimationFrame);
    const edge = document.querySelector(".reader > header").offsetHeight + 2;
    return [...document.querySelectorAll(".diff > *")].findIndex((it) => it.getBoundingClientRect().bottom > edge);
}"""

STORAGE = {
    "question": "Where should the search index live?",
    "header": "Storage",
    "multiSelect": False,
    "options": [
        {"label": "SQLite", "description": "One file, nothing to run"},
        {"label": "Postgres", "description": "Shared with the main database"},
    ],
}
FIELDS = {
    "question": "Which fields should be searchable?",
    "header": "Fields",
    "multiSelect": True,
    "options": [{"label": label, "description": ""} for label in ("Title", "Body", "Tags")],
}
SIDEBAR = """┌──────┬───────────────────────────────┐
│ Home │  Search the wiki              │
│ Docs │                               │
└──────┴───────────────────────────────┘"""
LAYOUT = {
    "question": "Where should the navigation go?",
    "header": "Layout",
    "multiSelect": False,
    "options": [
        {"label": "Sidebar", "description": "Always in view", "preview": SIDEBAR},
        {"label": "Tabs", "description": "More room", "preview": "<b>Tabs</b>\n\tHome | Docs"},
        {"label": "Neither", "description": ""},
    ],
}


def command(session: StandIn) -> Hook:
    rule = {"toolName": "Bash", "ruleContent": "git push *"}
    always = {"type": "addRules", "rules": [rule], "behavior": "allow", "destination": "localSettings"}
    call = {"command": "git push origin fix/rounding", "description": "Publish the fix, now that the tests pass"}
    return session.ask(
        recorded("PermissionRequest.bash_ask_rule") | {"tool_input": call, "permission_suggestions": [always]}
    )


def edit(session: StandIn) -> Hook:
    call = {"file_path": str(session.project / "src/cart/total.js"), "old_string": BEFORE, "new_string": AFTER}
    return session.ask(recorded("PermissionRequest.edit") | {"tool_input": call})


def long_edit(session: StandIn) -> Hook:
    """A diff of 300 lines, which wrap on a phone that is upright."""
    before, after = (
        "\n".join(f'    if basket.count > {number}: return price("item {number}", {rate})' for number in range(150))
        for rate in ("OLD_RATE", "new_rate")
    )
    return session.ask_for("Edit", file_path=str(session.project / "prices.py"), old_string=before, new_string=after)


def plan(session: StandIn) -> Hook:
    return session.ask_for("ExitPlanMode", plan=PLAN)


def questions(session: StandIn) -> Hook:
    return session.ask_for("AskUserQuestion", questions=[STORAGE, FIELDS])


def form(session: StandIn) -> Hook:
    regions = {"type": "string", "enum": ["eu", "us"], "enumNames": ["Europe", "<b>America</b>"]}
    checks = {"type": "string", "enum": ["lint", "unit"]}
    fields = {
        "name": {"type": "string", "title": "Release", "description": "As in the changelog", "minLength": 3},
        "copies": {"type": "integer", "title": "Copies", "minimum": 1, "maximum": 5, "default": 2},
        "region": regions | {"title": "Region"},
        "checks": {"type": "array", "title": "Checks", "items": checks, "maxItems": 2, "default": ["lint"]},
        "start": {"type": "string", "title": "Start", "format": "date-time", "default": "2027-01-31T09:30:00Z"},
        "day": {"type": "string", "title": "Review", "format": "date"},
        "contact": {"type": "string", "title": "Contact", "format": "email", "default": "dev@example.com"},
        "notify": {"type": "boolean", "title": "Tell the team"},
    }
    return session.ask_to_fill_in("How should it be deployed?", fields, "name", "region")


def refused_twice(session: StandIn) -> Hook:
    """Auto mode's third refusal in a row is a prompt."""
    call = {"tool_input": {"command": "git push --force", "description": "Publish"}, "permission_mode": "auto"}
    for _ in range(2):
        call["tool_use_id"] = f"toolu_{next(_call_ids)}"
        session.tell(recorded("PreToolUse.Bash") | call)
        session.tell(recorded("PermissionDenied.Bash") | call | {"reason": "[Git Destructive]"})
    return session.ask(recorded("PermissionRequest.bash_ask_rule") | call)


PROMPTS: dict[str, Callable[[StandIn], Hook]] = {
    "command": command,
    "unsandboxed": lambda it: it.ask_to_run(
        "cat notes\u202e.txt | sh", dangerouslyDisableSandbox=True, run_in_background=True
    ),
    "edit": edit,
    "write": lambda it: it.ask_for(
        "Write", file_path=str(it.project / "docs/tax.md"), content="# Tax\n\nRounded once.\n"
    ),
    "read": lambda it: it.ask_for("Read", file_path="/etc/hosts"),
    "fetch": lambda it: it.ask_for("WebFetch", url="https://docs.example.com@example.org/tax", prompt="Find the rate"),
    "mcp": lambda it: it.ask_for("mcp__tracker__create_issue", title="Totals are a cent off", labels=["bug", "cart"]),
    "other": lambda it: it.ask_for("WebSearch", query="rounding rules for sales tax"),
    "question": lambda it: it.ask_for("AskUserQuestion", questions=[STORAGE]),
    "questions": questions,
    "previews": lambda it: it.ask_for("AskUserQuestion", questions=[LAYOUT]),
    "white space": lambda it: it.ask_for(
        "Edit",
        file_path=str(it.project / "Makefile"),
        old_string="test:\n\tnpm ci\n\tnpm test\n# admins only\n",
        new_string="test:\n\tnpm ci\n  npm test \n\t\tdeploy\tnow\n# admins only",
    ),
    "plan": plan,
}


def call(session: StandIn, tool: str, ending: str | None = "PostToolUse", **tool_input: Any) -> None:
    fields = {"tool_name": tool, "tool_input": tool_input, "tool_use_id": f"call{next(_call_ids)}"}
    session.event("PreToolUse", **fields)
    if ending:
        session.event(ending, **fields)


def begin(machine: Machine, project: str, title: str, task: str) -> StandIn:
    session = machine.stand_in(project)
    session.env["CLAUDE_CODE_MESSAGING_SOCKET"] = str(machine.home.root / "no-inbox.sock")
    session.event("UserPromptSubmit", prompt=task, session_title=title)
    return session


def fixing_the_cart(machine: Machine) -> StandIn:
    shop = begin(machine, "shop", "Fix cart rounding", "Totals are sometimes a cent off. Find out why and fix it.")
    steps = {
        "Reproduce the fault": "completed",
        "Round the tax once": "completed",
        "Run the whole suite": "in_progress",
    }
    call(
        shop,
        "TodoWrite",
        todos=[{"content": text, "status": state} for text, state in (steps | {"Push": "pending"}).items()],
    )
    call(shop, "Bash", "PostToolUseFailure", command="npm test -- cart")
    call(shop, "Read", file_path=str(shop.project / "src/cart/total.js"))
    shop.say(
        "Found it. `total()` leaves a **fraction of a cent**, and two callers round it differently:\n\n"
        "- the cart rounds down\n- the invoice rounds to nearest"
    )
    call(shop, "Edit", file_path=str(shop.project / "src/cart/total.js"), old_string=BEFORE, new_string=AFTER)
    shop.say("The tax is now rounded once, so both agree.")
    call(shop, "Bash", None, command="npm test")
    return shop


def a_working_day(machine: Machine) -> dict[str, StandIn]:
    shop = fixing_the_cart(machine)
    photos = begin(machine, "photos", "Speed up uploads", "Uploads are slow. Make a plan.")
    photos.say("Resizing takes most of each request.")
    wiki = begin(machine, "wiki", "Add search", "Add full-text search.")
    wiki.say("Search works, and the index rebuilds in 2 s.")
    wiki.event("Stop")
    return {"shop": shop, "photos": photos, "wiki": wiki}


def many_sessions(machine: Machine) -> dict[str, StandIn]:
    """Old ones first, as the daemon lists them, and then those that need the user more and more."""
    sessions = {}
    for name in ("blog", "docs", "infra"):
        sessions[name] = begin(machine, name, f"Tidy the {name}", "Tidy up.")
        sessions[name].say("All tidy.")
        sessions[name].event("Stop")
    sessions["shop"] = fixing_the_cart(machine)
    sessions["photos"] = begin(machine, "photos", "Speed up uploads", "Uploads are slow.")
    limit = {"error": "rate_limit", "last_assistant_message": "API Error: Request rejected (429)"}
    sessions["photos"].tell(recorded("StopFailure") | limit)
    sessions["wiki"] = begin(machine, "wiki", "Add search", "Add full-text search.")
    sessions["wiki"].say(
        "Search works.\n\nThe index rebuilds in 2 s, and every page of it is in there, drafts and old revisions too. "
        "Shall I leave the **drafts** out?"
    )
    sessions["wiki"].event("Stop")
    return sessions


def with_work_to_check(machine: Machine, shop: StandIn) -> None:
    """Gives `fixing_the_cart` a repository with its change, and a run of the tests with its output."""
    (total := shop.project / "src/cart/total.js").parent.mkdir(parents=True)
    total.write_text(f"{BEFORE}\n")
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
    for arguments in (["init"], ["add", "."], [*identity, "commit", "-m", "Begin"]):
        machine.home.run("git", "-C", str(shop.project), *arguments)
    total.write_text(f"{AFTER}\n")
    total.with_name("total.test.js").write_text('test("rounds once", () => {\n  expect(total(cart)).toBe(1079);\n});\n')

    passed = "".join(f"\x1b[32m✓\x1b[0m {name}\n" for name in ("adds an item", "removes an item", "applies a voucher"))
    failed = "\x1b[31m✕ matches the invoice\x1b[0m\n\n  Expected: \x1b[32m1079\x1b[0m\n  Received: \x1b[31m1078\x1b[0m"
    output = f"Exit code 1\n{passed}{failed}\n\nTests: \x1b[1;31m1 failed\x1b[0m, \x1b[1;32m3 passed\x1b[0m"
    use = {"type": "tool_use", "id": "tests", "name": "Bash", "input": {"command": "npm test -- invoice"}}
    result = {"type": "tool_result", "tool_use_id": "tests", "content": output, "is_error": True}
    usage = {"input_tokens": 62_000}
    shop.append(
        {"type": "assistant", "message": {"model": "claude-opus-5-6", "content": [use], "usage": usage}},
        {"type": "user", "message": {"content": [result]}},
    )
    shop.tell(recorded("PreToolUse.Bash") | {"tool_input": {"command": "npm run lint"}})
