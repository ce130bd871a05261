// The first two agree with manifest.json.
export const PLUGIN_ID = "trio-bridge";
export const RELEASE = "0.1.0";

// A bridge that serves this file puts its own port here.
export const DEFAULT_URL = "ws://127.0.0.1:3002";
