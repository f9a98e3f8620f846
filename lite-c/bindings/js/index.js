// index.d.ts describes this module.

import { Engine } from "./src/engine.js";
import { requireAmount, requireKnown } from "./src/error.js";
import { chooseThreads, readModel } from "./src/host.js";
import { Model } from "./src/model.js";

export { WrenliteError } from "./src/error.js";

export async function load(source, options) {
  const { threads, optimize = true, checkShapes = true, timeout = 0, memoryLimit = 0, ...unknown } =
    options ?? {};
  requireKnown(unknown);
  requireAmount("timeout", timeout);
  requireAmount("memoryLimit", memoryLimit);
  const settings = { threads: await chooseThreads(threads), optimize, timeout, memoryLimit };

  const [bytes, engine] = await Promise.allSettled([
    readModel(source),
    Engine.start(settings.threads),
  ]);
  try {
    return new Model(valueOf(engine), valueOf(bytes), settings, checkShapes);
  } catch (error) {
    engine.value?.stop();
    throw error;
  }
}

function valueOf(outcome) {
  if (outcome.status === "rejected") throw outcome.reason;
  return outcome.value;
}
