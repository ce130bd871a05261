// The user's two settings. Each is read when it is needed, so a change takes no reload.

import { DEFAULT_URL } from "./config.js";
import { call } from "./remnote.js";

const FORBID_WRITES = {
  id: "forbid-writes",
  title: "Forbid writes",
  description: "Agents can read your notes, and cannot change them.",
  defaultValue: false,
};
const BRIDGE_URL = {
  id: "bridge-url",
  title: "Bridge address",
  description: `Empty means ${DEFAULT_URL}. If you ran "trio-bridge pair", paste its address here.`,
  defaultValue: "",
};

/** Never fails: a RemNote that is busy starting may answer late. */
export async function registerSettings() {
  await Promise.allSettled([
    call("settings.registerBooleanSetting", FORBID_WRITES),
    call("settings.registerStringSetting", BRIDGE_URL),
  ]);
}

/** @param {number} limitMs */
export async function writesAreForbidden(limitMs) {
  return Boolean(await call("settings.getSetting", { settingId: FORBID_WRITES.id }, limitMs));
}

export async function bridgeUrl() {
  const chosen = await call("settings.getSetting", { settingId: BRIDGE_URL.id });
  return String(chosen ?? "").trim() || DEFAULT_URL;
}
