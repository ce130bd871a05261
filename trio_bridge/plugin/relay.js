// Runs the bridge's lists of calls, and says how far each got.
//
// Every list waits for the writing lists that came before it, on any connection. So a read sees all
// that an earlier list will ever do, apart from a call that RemNote left unanswered.

import { READS, WRITES } from "./allow-list.js";
import { call, Unanswered } from "./remnote.js";
import { writesAreForbidden } from "./settings.js";
import { isObject, pick, sameJson } from "./values.js";

/**
 * @typedef {{method: string, args: object, pick?: string[], expect?: unknown}} Call
 * @typedef {{calls: Call[], budgetMs: number, callLimitMs: number, maxChars: number}} List
 * @typedef {{reason: string, message: string, found?: unknown}} Stop
 * @typedef {{answers: unknown[], stopped: Stop | null}} Result
 */

const MAX_UNFINISHED_LISTS = 256;
// A timer that is set for longer fires at once.
const LONGEST_TIMER_MS = 2 ** 31 - 1;

const CANCELLED = { reason: "cancelled", message: "The list was cancelled." };
const BUDGET = { reason: "budget", message: "The list ran out of time." };
const SIZE = { reason: "size", message: "The answers would be too long." };
const READ_ONLY = { reason: "readOnly", message: "The plugin's settings forbid writes." };

let unfinished = 0;
/** @type {Promise<unknown>} */
let writesEnded = Promise.resolve();

/**
 * Run one list in its turn. Aborting `cancelled` stops it before its next call.
 * @param {unknown} list
 * @param {AbortSignal} cancelled
 * @returns {Promise<{result: Result} | {error: string}>}
 */
export async function relay(list, cancelled) {
  if (!isList(list)) return { error: "The payload is not a list of calls." };
  const stranger = list.calls.find(({ method }) => !READS.has(method) && !WRITES.has(method));
  if (stranger) {
    const stopped = { reason: "forbidden", message: `${stranger.method} is not allowed.` };
    return { result: { answers: [], stopped } };
  }
  if (unfinished >= MAX_UNFINISHED_LISTS) return { error: "Too many lists are waiting." };

  const earlier = writesEnded;
  const run = new Run(list, cancelled);
  const ended = run.after(earlier);
  // A list that is stopped while it waits ends before the earlier ones do.
  if (run.writes) writesEnded = earlier.then(() => ended);
  unfinished += 1;
  const stopped = await ended;
  unfinished -= 1;
  return { result: { answers: run.answers, stopped } };
}

class Run {
  /**
   * @param {List} list
   * @param {AbortSignal} cancelled
   */
  constructor(list, cancelled) {
    this.list = list;
    this.cancelled = cancelled;
    this.writes = list.calls.some(({ method }) => WRITES.has(method));
    this.deadline = performance.now() + list.budgetMs;
    /** @type {unknown[]} */
    this.answers = [];
    this.chars = "[".length;
  }

  /**
   * Make the calls once `earlier` has ended, and say what stopped them. Never fails.
   * @param {Promise<unknown>} earlier
   * @returns {Promise<Stop | null>}
   */
  async after(earlier) {
    let stop = await this.waitFor(earlier);
    if (this.writes) stop ??= await this.askPermission();
    for (const next of this.list.calls) {
      stop ??= this.interruption() ?? (await this.make(next));
    }
    return stop;
  }

  /**
   * @param {Promise<unknown>} earlier
   * @returns {Promise<Stop | null>}
   */
  async waitFor(earlier) {
    let timer;
    const stop = await new Promise((resolve) => {
      earlier.then(() => resolve(null));
      this.cancelled.addEventListener("abort", () => resolve(CANCELLED));
      timer = setTimeout(() => resolve(BUDGET), this.list.budgetMs);
    });
    clearTimeout(timer);
    return stop;
  }

  /** @returns {Promise<Stop | null>} */
  async askPermission() {
    try {
      return (await writesAreForbidden(this.list.callLimitMs)) ? READ_ONLY : null;
    } catch (error) {
      // Even if this call timed out, none of the list's own can land.
      return { reason: "error", message: `Cannot tell if writes are allowed: ${wordsOf(error)}` };
    }
  }

  /** @returns {Stop | null} */
  interruption() {
    if (this.cancelled.aborted) return CANCELLED;
    return performance.now() >= this.deadline ? BUDGET : null;
  }

  /**
   * @param {Call} next
   * @returns {Promise<Stop | null>}
   */
  async make(next) {
    try {
      const whole = await call(next.method, next.args, this.list.callLimitMs);
      const answer = next.pick ? pick(whole, next.pick) : whole;
      this.chars += JSON.stringify(answer).length + 1; // A comma or the closing bracket follows.
      if (this.chars > this.list.maxChars) return SIZE;
      if ("expect" in next && !sameJson(answer, next.expect)) {
        return { reason: "expect", message: `${next.method} gave another answer.`, found: answer };
      }
      this.answers.push(answer);
      return null;
    } catch (error) {
      return { reason: error instanceof Unanswered ? "timeout" : "error", message: wordsOf(error) };
    }
  }
}

/** @param {unknown} error */
function wordsOf(error) {
  return error instanceof Error ? error.message : String(error);
}

/**
 * @param {unknown} value
 * @returns {value is List}
 */
function isList(value) {
  if (!isObject(value) || !Array.isArray(value.calls)) return false;
  const limits = [value.budgetMs, value.callLimitMs, value.maxChars];
  return (
    value.calls.every(isCall) &&
    limits.every((limit) => typeof limit === "number" && limit >= 0 && limit <= LONGEST_TIMER_MS)
  );
}

/** @param {unknown} value */
function isCall(value) {
  if (!isObject(value) || typeof value.method !== "string" || !isObject(value.args)) return false;
  const keys = "pick" in value ? value.pick : [];
  return Array.isArray(keys) && keys.every((key) => typeof key === "string");
}
