// Protocol 2, as docs/protocol.md describes it.

export type SessionState = "working" | "waiting" | "needs_terminal" | "idle";
export type CallOutcome = "done" | "failed" | "denied" | "interrupted";
export type Delivery = "delivered" | "held" | "refused" | "unconfirmed" | "failed";
export type FollowUpState = "queued" | "held" | "taken" | "dropped";
export type FieldValue = string | number | boolean | string[];

export interface SessionInfo {
  id: string;
  title: string;
  project: string;
  state: SessionState;
  notice?: string;
  background?: string[];
  canSend: boolean;
}

export interface Status extends Pick<SessionInfo, "state" | "notice" | "background"> {
  type: "status";
  session: string;
}

export interface DaemonState {
  type: "daemon_state";
  paused: boolean;
  canAlert: boolean;
  problems?: { kind: string; message: string }[];
}

export interface Todo {
  text: string;
  state: "pending" | "in_progress" | "completed";
}

export interface Option {
  label: string;
  description: string;
  preview?: string;
}

export interface Question {
  question: string;
  header: string;
  multiSelect: boolean;
  options: Option[];
}

export interface Field {
  name: string;
  label: string;
  type: "text" | "number" | "switch" | "choice" | "choices";
  required: boolean;
  description?: string;
  default?: unknown;
  format?: "email" | "uri" | "date" | "date-time";
  minLength?: number;
  maxLength?: number;
  minimum?: number;
  maximum?: number;
  integer?: boolean;
  options?: { value: string; label: string }[];
  minItems?: number;
  maxItems?: number;
}

export interface Request {
  type: "permission_request";
  session: string;
  id: string;
  kind: "command" | "edit" | "write" | "read" | "fetch" | "mcp" | "other" | "question" | "plan" | "form";
  tool: string;
  description: string;
  warning?: string;
  subject?: string;
  flags?: string[];
  arguments?: { name: string; value: string }[];
  diff?: string;
  reason?: string;
  agent?: string;
  task?: string;
  canAlwaysAllow: boolean;
  always?: string[];
  questions?: Question[];
  plan?: string;
  modes?: string[];
  fields?: Field[];
  waitedMs: number;
  expiresInMs?: number;
  truncated?: boolean;
}

export interface Answer {
  decision: "allow" | "allow_always" | "deny" | "pass";
  message?: string;
  stop?: boolean;
  answers?: Record<string, string[]>;
  values?: Record<string, FieldValue | undefined>;
  mode?: string;
}

export interface Cancel {
  type: "permission_cancel";
  session: string;
  id: string;
  outcome: "allowed" | "denied" | "elsewhere" | "terminal" | "overruled";
  by?: string;
}

export interface Ready {
  type: "ready";
  version: string;
  device: string;
  run: string;
  resumed: boolean;
  prompts: string[];
  voice?: ("listen" | "speak")[];
}

export interface PushState {
  type: "push_state";
  key?: string;
  subscribed: boolean;
  message?: string;
}

export type SessionEvent = { seq: number; session: string } & (
  | { type: "user_message"; message: number; text: string }
  | { type: "assistant_delta"; message: number; text: string }
  | { type: "tool_use"; id: string; name: string; summary: string; agent?: string }
  | { type: "tool_result"; id: string; outcome: CallOutcome; reason?: string }
  | { type: "todo_list"; items: Todo[] }
  | { type: "api_error"; text: string }
  | { type: "note"; kind: string; text: string; from?: number; until?: number }
  | { type: "turn_done"; interrupted: boolean }
  | { type: "send_result"; id: string; status: Delivery; message: string }
  | { type: "send_status"; id: string; state: FollowUpState; message: string }
);

export type Reach =
  | { type: "notification"; id: string; origin: "message" | "reminder"; text: string }
  | { type: "display"; text: string; seconds?: number }
  | { type: "capture_photo"; request: string; seconds: number };

export type Message =
  | Reach
  | { type: "haptic"; pattern: string }
  | Ready
  | Request
  | Cancel
  | PushState
  | SessionEvent
  | { type: "stream"; secret: string }
  | { type: "pong" }
  | { type: "error"; code: string; message: string }
  | { type: "session_list"; sessions: SessionInfo[] }
  | Status
  | DaemonState
  | { type: "permission_result"; id: string; ok: boolean; message?: string };
