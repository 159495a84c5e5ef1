// Clairvoyant for the Even Realities G2. It runs in the phone app's web view, which draws on the glasses.

import { client } from "../app/model/client.js";
import { startLink } from "./link.js";
import { refreshLens, startNavigation } from "./navigation.js";
import { openPhonePage, refreshPhonePage } from "./phone.js";

client.redraw = () => {
  refreshLens();
  refreshPhonePage();
};
startNavigation();
openPhonePage();
await startLink();
