// A plugin made with RemNote's own SDK, which calls whichever of its functions a test names.

const sdk = window.rn;

sdk.declareIndexPlugin(
  async (plugin) => {
    window.addEventListener("message", ({ data }) => data.use && use(plugin, data.use));
    await plugin.app.toast("ready");
  },
  async () => {},
);

async function use(plugin, { path, parameters, args }) {
  const [holder, name] = path.split(".");
  let target = plugin[holder];
  if (holder === "note") target = await plugin.rem.findOne(args.remId);
  if (holder === "oneCard") target = await plugin.card.findOne(args.id);
  const given = { ...args, powerupSlot: slotName(args), all: args };
  await target[name](...parameters.map((parameter) => given[parameter]));
}

// The SDK takes the name of a built-in powerup's slot, and sends its code.
function slotName({ powerupCode, powerupSlot }) {
  const slots = sdk.PowerupSlotCodeMap[powerupCode];
  return slots ? Object.keys(slots).find((name) => slots[name] === powerupSlot) : powerupSlot;
}
