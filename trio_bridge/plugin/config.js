// As in manifest.json.
export const PLUGIN_ID = "trio-bridge";

// A bridge that serves or packs this file puts its own release and port here.
export const RELEASE = "0.0.0";
export const DEFAULT_URL = "ws://127.0.0.1:3002";
