// Clairvoyant for the Even Realities G2. It runs in the phone app's web view, which draws on the glasses.

import { startLink } from "./link.js";
import { watch } from "./model.js";
import { openPhonePage, refreshPhonePage } from "./phone.js";
import { openStage, refreshLens } from "./stage.js";

watch(refreshLens);
watch(refreshPhonePage);
openStage();
openPhonePage();
await startLink();
