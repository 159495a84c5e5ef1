// Clairvoyant for the Even Realities G2. It runs in the phone app's web view, which draws on the glasses.

import { client } from "../app/model/client.js";
import { startLink } from "./link.js";
import { openPhonePage, refreshPhonePage } from "./phone.js";
import { openStage, refreshLens } from "./stage.js";

client.redraw = () => {
  refreshLens();
  refreshPhonePage();
};
openStage();
openPhonePage();
await startLink();
