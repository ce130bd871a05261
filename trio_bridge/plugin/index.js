// The plugin relays calls from the bridge to RemNote, and leaves all judgement to the bridge.
//
//     bridge <-- WebSocket --> connection.js --> relay.js --> remnote.js <-- postMessage --> RemNote

import { stayConnected } from "./connection.js";
import { whileActive } from "./remnote.js";
import { registerSettings } from "./settings.js";

whileActive(async (deactivated) => {
  await registerSettings();
  await stayConnected(deactivated);
});
