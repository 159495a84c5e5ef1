// Generated from relayd/core/src/protocol by `RENEW=1 cargo test -p clv-core typescript`.

export type Message = ServerMessage;
export type MessageOf<Type> = Extract<Message, { type: Type }>;
export type Ready = MessageOf<"ready">;
export type Status = MessageOf<"status">;
export type DaemonState = MessageOf<"daemon_state">;
export type Cancel = MessageOf<"permission_cancel">;
export type PushState = MessageOf<"push_state">;
export type Reach = MessageOf<"notification" | "display" | "capture_photo">;
export type FieldValue = string | number | boolean | string[];
export type LinkArgumentName = "links to";

export type Answer = { decision: Decision, message?: string, stop?: boolean, answers?: { [key in string]: Picked }, mode?: string, values?: Record<string, FieldValue | undefined>, };

export type Argument = { name: string, value: string, };

export type CallDetails = { call: Request, outcome?: CallOutcome, exitStatus?: number, output?: Output, diff?: string, image?: Image, events?: Array<Event>, remark?: string, };

export type CallOutcome = "done" | "failed" | "denied" | "interrupted";

export type ChangeCount = { files: number, added: number, removed: number, };

export type ChangeSource = "git" | "edits";

export type ChangedFile = { path: string, status: FileStatus, added: number, removed: number, diff?: string, withheld?: Withheld, };

export type Changes = { files: Array<ChangedFile>, source: ChangeSource, remark?: string, };

export type ClientMessage = { "type": "hello" } & Hello
  | { "type": "permission_response", session: string, id: string, decision: Decision, message?: string, stop?: boolean, answers?: { [key in string]: Picked }, mode?: string, values?: Record<string, FieldValue | undefined>, }
  | { "type": "permission_activity", session?: string, id: string, }
  | { "type": "send_prompt", session: string, id: string, text: string, asUser?: boolean, attachment?: string, }
  | { "type": "cancel_prompt", id: string, session: string, prompt: string, }
  | { "type": "stop_turn", id: string, session: string, }
  | { "type": "end_command", id: string, session: string, call: string, }
  | { "type": "ask_me", id: string, session: string, call: string, }
  | { "type": "list_projects", id: string, }
  | { "type": "start_session", id: string, folder?: string, resume?: string, text: string, mode?: string, }
  | { "type": "end_session", id: string, session: string, }
  | { "type": "get_call", id: string, session: string, call: string, before?: number, }
  | { "type": "get_changes", id: string, session: string, since?: Since, file?: string, }
  | { "type": "get_history", id: string, session: string, before?: string, }
  | { "type": "visibility", visible: boolean, }
  | { "type": "push_query" }
  | { "type": "push_subscribe" } & Subscription
  | { "type": "push_unsubscribe" }
  | { "type": "ack", id: string, }
  | { "type": "photo_error", request: string, message?: string, }
  | { "type": "ping" };

export type Decision = "allow" | "allow_always" | "deny" | "pass";

export type Delivery = "delivered" | "held" | "refused" | "unconfirmed" | "failed";

export type ErrorCode = "bad_token" | "wrong_protocol" | "tls_required" | "bad_message";

export type Event = { "type": "user_message", message: number, text: string, }
  | { "type": "assistant_delta", message: number, text: string, }
  | { "type": "tool_use", id: string, name: string, summary: string, agent?: string, }
  | { "type": "tool_result", id: string, outcome: CallOutcome, reason?: string, }
  | { "type": "todo_list", items: Array<Todo>, }
  | { "type": "api_error", kind: string, text: string, }
  | { "type": "turn_done", interrupted: boolean, }
  | { "type": "note", text: string, } & ({ "kind": "cleared" }
  | { "kind": "resumed" }
  | { "kind": "forked" }
  | { "kind": "compacted" }
  | { "kind": "gap" }
  | { "kind": "rewound", from: number, until: number, }
  | { "kind": "taken_back", from: number, }
  | { "kind": "overruled" })
  | { "type": "send_result", id: string, ok: boolean, status: Delivery, message: string, }
  | { "type": "send_status", id: string, state: FollowUpState, canCancel?: boolean, message: string, };

export type Feature = "notifications" | "display" | "haptics" | "camera";

export type Field = { name: string, label: string, type: FieldType, required: boolean, description?: string, default?: unknown, format?: TextFormat, minLength?: number, maxLength?: number, integer?: boolean, minimum?: number, maximum?: number, options?: Array<FieldOption>, minItems?: number, maxItems?: number, };

export type FieldOption = { value: string, label: string, };

export type FieldType = "text" | "number" | "switch" | "choice" | "choices";

export type FileStatus = "changed" | "new" | "deleted";

export type Flag = "no_sandbox" | "background" | "every_match" | "overwrites" | "may_overwrite" | "joins_next_line" | "may_join_next_line" | "crlf";

export type FollowUpState = "queued" | "held" | "taken" | "dropped";

export type Hello = { token: string, protocol?: number, resume?: Resume, features?: Array<Feature>, };

export type History = { events: Array<Event>, before?: string, };

export type Image = { mediaType: string, data: string, };

export type LastTurn = { outcome: TurnOutcome, endedAt: number, changes?: ChangeCount, };

export type NotificationOrigin = "message" | "reminder";

export type Option = { label: string, description: string, preview?: string, };

export type Output = { text: string, styles: Array<Style>, before?: number, };

export type Picked = string | Array<string>;

export type Problem = { kind: ProblemKind, message: string, };

export type ProblemKind = "hook_gone" | "hooks_disabled" | "session_unreported" | "privacy_record_damaged";

export type Project = { folder: string, name: string, };

export type Projects = { projects: Array<Project>, modes: Array<StartMode>, };

export type PromptOutcome = "allowed" | "denied" | "elsewhere" | "terminal" | "overruled";

export type Question = { question: string, header: string, multiSelect: boolean, options: Array<Option>, };

export type RecentSession = { id: string, title: string, project: string, endedAt: number, lastAnswer?: string, };

export type ReplyBody = CallDetails | Changes | History | Projects | Started | Record<symbol, never>;

export type Request = { session: string, id: string, kind: RequestKind, tool: string, description: string, host?: string, agent?: string, task?: string, warning?: string, subject?: string, flags?: Array<string>, flagCodes?: Array<Flag>, arguments?: Array<Argument>, diff?: string, reason?: string, canAlwaysAllow: boolean, always?: Array<string>, questions?: Array<Question>, plan?: string, modes?: Array<string>, fields?: Array<Field>, input?: Record<string, unknown>, truncated?: boolean, waitedMs: number, expiresInMs?: number, };

export type RequestKind = "command" | "edit" | "write" | "read" | "fetch" | "mcp" | "question" | "plan" | "form" | "other";

export type Resume = { run: string, seq: number, };

export type RunningCommand = { call: string, command: string, canEnd: boolean, };

export type ServerMessage = { "type": "stream", secret: string, }
  | { "type": "ready", protocol: number, version: string, device: string, run: string, resumed: boolean, prompts: Array<string>, voice?: Array<VoiceFeature>, }
  | { "type": "error", code: ErrorCode, message: string, revoked?: boolean, }
  | { "type": "pong" }
  | { "type": "session_list", sessions: Array<SessionInfo>, }
  | { "type": "status", session: string, state: SessionState, notice?: string, background?: Array<string>, lastTurn?: LastTurn, }
  | { "type": "session_facts", session: string, model?: string, mode?: string, contextUsed?: number, turnBeganAt?: number, retries?: number, stop?: StopProgress, stillRunning?: Array<RunningCommand>, canType?: boolean, attach?: string, }
  | { "type": "recent_list", sessions: Array<RecentSession>, }
  | { "type": "reply", id: string, ok: boolean, message?: string, }
  | { "type": "daemon_state", paused: boolean, canAlert: boolean, alertsHere?: boolean, alertsByNtfy?: boolean, problems?: Array<Problem>, }
  | { "type": "permission_request" } & Request
  | { "type": "permission_cancel", session: string, id: string, outcome: PromptOutcome, by?: string, stopped?: boolean, }
  | { "type": "permission_result", session: string, id: string, ok: boolean, message?: string, }
  | { "type": "push_state", key?: string, subscribed: boolean, selfSigned?: boolean, message?: string, }
  | { "type": "notification", id: string, origin: NotificationOrigin, text: string, }
  | { "type": "display", text: string, seconds?: number, }
  | { "type": "haptic", pattern: string, }
  | { "type": "capture_photo", request: string, seconds: number, } | SessionEvent;

export type SessionEvent = { seq: number, session: string, } & ({ "type": "user_message", message: number, text: string, }
  | { "type": "assistant_delta", message: number, text: string, }
  | { "type": "tool_use", id: string, name: string, summary: string, agent?: string, }
  | { "type": "tool_result", id: string, outcome: CallOutcome, reason?: string, }
  | { "type": "todo_list", items: Array<Todo>, }
  | { "type": "api_error", kind: string, text: string, }
  | { "type": "turn_done", interrupted: boolean, }
  | { "type": "note", text: string, } & ({ "kind": "cleared" }
  | { "kind": "resumed" }
  | { "kind": "forked" }
  | { "kind": "compacted" }
  | { "kind": "gap" }
  | { "kind": "rewound", from: number, until: number, }
  | { "kind": "taken_back", from: number, }
  | { "kind": "overruled" })
  | { "type": "send_result", id: string, ok: boolean, status: Delivery, message: string, }
  | { "type": "send_status", id: string, state: FollowUpState, canCancel?: boolean, message: string, });

export type SessionInfo = { id: string, title: string, project: string, host?: string, canSend: boolean, state: SessionState, notice?: string, background?: Array<string>, lastTurn?: LastTurn, };

export type SessionState = "working" | "waiting" | "needs_terminal" | "idle";

export type Since = "commit" | "session";

export type StartMode = { mode: string, label: string, };

export type Started = { session: string, attach?: string, remark?: string, sent: boolean, };

export type StopProgress = "stopping" | "stopped";

export type Style = { from: number, to: number, names: Array<string>, };

export type Subscription = { endpoint: string, keys: SubscriptionKeys, origin?: string, };

export type SubscriptionKeys = { p256dh: string, auth: string, };

export type TextFormat = "email" | "uri" | "date" | "date-time";

export type Todo = { text: string, state: TodoState, };

export type TodoState = "in_progress" | "completed" | "pending";

export type TurnOutcome = "finished" | "failed" | "stopped";

export type VoiceFeature = "listen" | "speak";

export type Withheld = "binary" | "huge" | "link" | "submodule";
