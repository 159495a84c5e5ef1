// One stream of server-sent events, and the POSTs that send messages on it.

/** @import { Message } from "../model/protocol.js" */

const TIME_TO_CONNECT_MS = 8000;
const TIME_TO_REPLY_MS = 4000;
const LONGEST_SILENCE_MS = 15_000;
/** A large message gets as long as it would take on a link this slow. */
const SLOWEST_BYTES_PER_MS = 10;

export class Stream {
  #aborter = new AbortController();
  #secret = crypto.randomUUID();
  #timer = 0;
  #isOwedReply = false;
  /** A large message is on its way, and all else waits behind it. */
  isBusy = false;

  /**
   * Resolves when the stream has ended, for whatever reason. Gives the daemon's words if it has locked every device out.
   * @param {object} hello
   * @param {(message: Message) => void} receive
   * @returns {Promise<string | undefined>}
   */
  async run(hello, receive) {
    const { signal } = this.#aborter;
    const ended = new Promise((resolve) => signal.addEventListener("abort", resolve));
    this.#expectReply(TIME_TO_CONNECT_MS);
    // Safari may hold back the last piece of a streamed `fetch`, but never an event. `EventSource` can send no header,
    // so its address has only the hash of the secret.
    const source = new EventSource(`events/${await sha256(this.#secret)}`);
    source.onmessage = ({ data }) => {
      if (signal.aborted) return;
      this.#heard();
      receive(JSON.parse(data));
    };
    source.addEventListener("large", ({ data: bytes }) => {
      this.#expectReply(TIME_TO_REPLY_MS + bytes / SLOWEST_BYTES_PER_MS);
      this.isBusy = true;
    });
    const outage = this.#sayHello(hello);
    // The reply to `hello` may say why the stream has ended.
    source.onerror = () => {
      source.close();
      void outage.then(() => this.close());
    };
    await ended;
    source.close();
    return outage;
  }

  /** @param {object} hello @returns {Promise<string | undefined>} */
  async #sayHello(hello) {
    const response = await this.#post("hello", hello).catch(() => null);
    const refusal = await response?.json().catch(() => null);
    if (!response?.ok) this.close();
    // A proxy's own 503 has no such code.
    return refusal?.code === "locked_out" ? refusal.error : undefined;
  }

  /** Whether the daemon took the message. If not, the stream ends. @param {object} message */
  async send(message) {
    const response = await this.#post("send", message).catch(() => null);
    // Read the response to its end, so that its connection is free for the next request.
    await response?.text().catch(() => null);
    // A 401 means that the daemon has ended the stream. Wait for the stream's last message, which may say why.
    if (response?.status === 401) this.#expectReply(TIME_TO_REPLY_MS);
    else if (!response?.ok) this.close();
    return Boolean(response?.ok);
  }

  /** A dead connection looks just like a quiet one, until it is asked for a reply. */
  probe() {
    if (this.#isOwedReply || this.#aborter.signal.aborted) return;
    this.#expectReply(TIME_TO_REPLY_MS);
    void this.send({ type: "ping" });
  }

  close() {
    clearTimeout(this.#timer);
    this.#aborter.abort();
  }

  /** @param {string} path @param {object} message */
  #post(path, message) {
    const headers = { authorization: `Bearer ${this.#secret}` };
    return fetch(path, { method: "POST", body: JSON.stringify(message), headers, signal: this.#aborter.signal });
  }

  /** @param {number} patienceMs */
  #expectReply(patienceMs) {
    clearTimeout(this.#timer);
    this.#isOwedReply = true;
    this.#timer = setTimeout(() => this.close(), patienceMs);
  }

  #heard() {
    clearTimeout(this.#timer);
    this.#isOwedReply = this.isBusy = false;
    this.#timer = setTimeout(() => this.probe(), LONGEST_SILENCE_MS);
  }
}

/** In hex. @param {string} text */
async function sha256(text) {
  const hash = await crypto.subtle.digest("SHA-256", new TextEncoder().encode(text));
  return Array.from(new Uint8Array(hash), (byte) => byte.toString(16).padStart(2, "0")).join("");
}
