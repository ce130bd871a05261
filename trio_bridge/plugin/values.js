// Helpers on JSON values.

/**
 * @param {unknown} value
 * @returns {value is Record<string, unknown>}
 */
export function isObject(value) {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/**
 * Keep only these keys of an object, or of each object in a list.
 * @param {unknown} value
 * @param {string[]} keys
 */
export function pick(value, keys) {
  /** @param {unknown} one */
  const narrow = (one) =>
    isObject(one) ? Object.fromEntries(Object.entries(one).filter(([k]) => keys.includes(k))) : one;
  return Array.isArray(value) ? value.map(narrow) : narrow(value);
}

/**
 * Whether two values have the same JSON, the order of keys aside.
 * @param {unknown} a
 * @param {unknown} b
 */
export function sameJson(a, b) {
  return JSON.stringify(a, sortKeys) === JSON.stringify(b, sortKeys);
}

/**
 * @param {string} _key
 * @param {unknown} value
 */
function sortKeys(_key, value) {
  if (!isObject(value)) return value;
  return Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)));
}
