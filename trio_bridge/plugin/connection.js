// The bridge's side: one WebSocket at a time, dialled again whenever it ends.

import { RELEASE } from "./config.js";
import { relay } from "./relay.js";
import { call, post } from "./remnote.js";
import { bridgeUrl } from "./settings.js";
import { isObject, pick } from "./values.js";

const PROTOCOL = 1;
const WELCOME_LIMIT_MS = 2000;
const FIRST_PAUSE_MS = 250;
const LONGEST_PAUSE_MS = 3000;

const BAD_ADDRESS =
  "trio-bridge cannot use its bridge address. In the plugin's settings, empty it, " +
  'or paste the one that "trio-bridge pair" prints.';

/** @type {string | null} */
let lastBadAddress = null;

/** @param {AbortSignal} deactivated */
export async function stayConnected(deactivated) {
  let pause = FIRST_PAUSE_MS;
  while (!deactivated.aborted) {
    if (await connectOnce(deactivated)) pause = FIRST_PAUSE_MS;
    await new Promise((resolve) => setTimeout(resolve, pause));
    pause = Math.min(2 * pause, LONGEST_PAUSE_MS);
  }
}

/**
 * Serve one connection to its end, and say whether a bridge welcomed it.
 * @param {AbortSignal} deactivated
 */
async function connectOnce(deactivated) {
  const url = await bridgeUrl().catch(() => null);
  if (url === null) return false; // The default address may be another bridge's.
  const knowledgeBase = await call("kb.getCurrentKnowledgeBaseData", {}).catch(() => null);
  const socket = deactivated.aborted ? null : dial(url);
  if (!socket) return false;

  const connection = new Connection(socket, pick(knowledgeBase, ["_id", "name"]));
  const hangUp = () => connection.hangUp();
  deactivated.addEventListener("abort", hangUp);
  await new Promise((resolve) => connection.ended.signal.addEventListener("abort", resolve));
  deactivated.removeEventListener("abort", hangUp);
  return connection.welcomed;
}

/** @param {string} address */
function dial(address) {
  try {
    const url = new URL(address);
    // So that a bridge which turns us away before the hello can say which plugin that was.
    url.searchParams.set("plugin", "bundled");
    return new WebSocket(url);
  } catch {
    // Not the error's own words, which quote the address and so the pairing secret.
    if (address !== lastBadAddress) post("toast", { message: BAD_ADDRESS });
    lastBadAddress = address;
    return null;
  }
}

class Connection {
  /**
   * @param {WebSocket} socket
   * @param {unknown} knowledgeBase
   */
  constructor(socket, knowledgeBase) {
    this.socket = socket;
    this.welcomed = false;
    this.ended = new AbortController();
    /** @type {Map<AbortController, unknown>} Each unfinished list, and its request's id. */
    this.lists = new Map();

    socket.onopen = () => {
      this.send({ type: "bundled_hello", protocol: PROTOCOL, release: RELEASE, knowledgeBase });
      // An older bridge accepts any hello, and would take us for the classic plugin.
      setTimeout(() => this.welcomed || this.hangUp(), WELCOME_LIMIT_MS);
    };
    socket.onmessage = ({ data }) => this.receive(parse(data));
    socket.onclose = () => this.hangUp();
  }

  /** Ends the connection now: a bridge that is frozen would never finish the closing handshake. */
  hangUp() {
    this.socket.close();
    for (const list of this.lists.keys()) list.abort();
    this.ended.abort();
  }

  /** @param {Record<string, unknown>} frame */
  receive(frame) {
    if (!this.welcomed) {
      this.welcomed = frame.type === "welcome" && frame.protocol === PROTOCOL;
    } else if (frame.type === "ping") {
      this.send({ type: "pong" });
    } else if (frame.type === "cancel") {
      for (const [list, id] of this.lists) if (id === frame.id) list.abort();
    } else if (frame.action === "relay.run" && "id" in frame) {
      this.run(frame.id, frame.payload);
    } else if (String(frame.action).startsWith("relay.") && "id" in frame) {
      this.send({ id: frame.id, error: `The plugin does not know ${frame.action}. Reload it.` });
    }
  }

  /**
   * @param {unknown} id
   * @param {unknown} payload
   */
  async run(id, payload) {
    const list = new AbortController();
    this.lists.set(list, id);
    const reply = await relay(payload, list.signal);
    this.lists.delete(list);
    this.send({ id, ...reply });
  }

  /** @param {object} frame */
  send(frame) {
    if (this.socket.readyState === WebSocket.OPEN) this.socket.send(JSON.stringify(frame));
  }
}

/**
 * What is not a JSON object counts as an empty one, which asks for nothing.
 * @param {string} text
 */
function parse(text) {
  try {
    const frame = JSON.parse(text);
    return isObject(frame) ? frame : {};
  } catch {
    return {};
  }
}
