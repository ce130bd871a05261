// RemNote's side: the same messages that its official SDK sends, with a time limit on each call.

import { PLUGIN_ID } from "./config.js";

// For the calls that the plugin makes for itself. The bridge sets the limit of those it relays.
const OWN_CALL_LIMIT_MS = 2000;

/** RemNote did not answer in time, and may still make the call. */
export class Unanswered extends Error {}

/** @type {Map<number, (reply: {response?: unknown, error?: unknown}) => void>} */
const awaited = new Map();
let lastMessageId = 0;
/** @type {{pluginId?: string, widgetInstanceId?: number}} */
let sender = {};

/**
 * Make one call, and give RemNote's answer, or null for none.
 * @param {string} method
 * @param {object} args
 * @returns {Promise<unknown>}
 */
export function call(method, args, limitMs = OWN_CALL_LIMIT_MS) {
  return new Promise((resolve, reject) => {
    const messageId = post(method, args);
    const timer = setTimeout(() => {
      awaited.delete(messageId);
      reject(new Unanswered(`RemNote did not answer ${method} in ${limitMs} ms.`));
    }, limitMs);
    awaited.set(messageId, ({ response, error }) => {
      awaited.delete(messageId);
      clearTimeout(timer);
      if (error) reject(new Error(String(error)));
      else resolve(response ?? null);
    });
  });
}

/**
 * Make one call and ignore its answer.
 * @param {string} methodName
 * @param {object} args
 */
export function post(methodName, args) {
  const messageId = ++lastMessageId;
  const message = { isIntendedForRemNoteAPIMain: true, messageId, methodName, args, ...sender };
  window.parent.postMessage(message, "*");
  return messageId;
}

/**
 * Ask RemNote to activate the plugin, and start `run` when it does.
 * @param {(deactivated: AbortSignal) => Promise<void>} run
 */
export function whileActive(run) {
  /** @type {AbortController | null} */
  let active = null;

  window.addEventListener("message", ({ source, data }) => {
    // Another plugin's frame can post here too.
    if (source !== window.parent || !data?.isIntendedForRemNoteAPIPlugin) return;
    if ("messageId" in data) {
      awaited.get(data.messageId)?.(data);
    } else if (data.eventId === "onActivate" && !active) {
      active = new AbortController();
      sender = { pluginId: PLUGIN_ID, widgetInstanceId: data.args.widgetInstanceId };
      post("activateCompleted", {});
      run(active.signal);
    } else if (data.eventId === "onDeactivate") {
      active?.abort();
      active = null;
    }
  });

  // We draw nothing, but RemNote is only known to work with plugins that ask for all four.
  for (const eventId of ["onActivate", "onDeactivate", "setDarkMode", "setCustomCSS"]) {
    post("events.addListener", { eventId });
  }
  post("askToActivate", {});
}
