// One stream of server-sent events, and the POSTs that send messages on it.

/** @import { Message } from "../model/protocol.js" */

const TIME_TO_CONNECT_MS = 8000;
const TIME_TO_REPLY_MS = 4000;
const LONGEST_SILENCE_MS = 15_000;

export class Stream {
  #aborter = new AbortController();
  #secret = "";
  #timer = 0;
  #isOwedReply = false;

  /**
   * Resolves when the stream has ended, for whatever reason. Gives the daemon's words if it has locked every device out.
   * @param {object} hello
   * @param {(message: Message) => void} receive
   * @returns {Promise<string | undefined>}
   */
  async run(hello, receive) {
    this.#expectReply(TIME_TO_CONNECT_MS);
    try {
      // `EventSource` can only GET, which would put the token in a URL.
      const response = await this.#post("events", hello, {});
      if (!response.ok || !response.body) {
        // A proxy's own 503 has no such code.
        const { code, error } = await response.json();
        return code === "locked_out" ? error : undefined;
      }
      const [reader, decoder] = [response.body.getReader(), new TextDecoder()];
      let unfinished = "";
      for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
        this.#heard();
        const lines = decoder.decode(chunk.value, { stream: true }).split("\n");
        lines[0] = unfinished + lines[0];
        unfinished = lines.pop() ?? "";
        for (const line of lines.filter((it) => it.startsWith("data:"))) {
          /** @type {Message} */
          const message = JSON.parse(line.slice("data:".length));
          if (message.type === "stream") this.#secret = message.secret;
          else if (!this.#aborter.signal.aborted) receive(message);
        }
      }
    } catch {
      // The network failed, or we gave up on it.
    } finally {
      this.close();
    }
  }

  /** Whether the daemon took the message. If not, the stream ends. @param {object} message */
  async send(message) {
    const response = await this.#post("send", message, { authorization: `Bearer ${this.#secret}` }).catch(() => null);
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

  /** @param {string} path @param {object} message @param {Record<string, string>} headers */
  #post(path, message, headers) {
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
    this.#isOwedReply = false;
    this.#timer = setTimeout(() => this.probe(), LONGEST_SILENCE_MS);
  }
}
