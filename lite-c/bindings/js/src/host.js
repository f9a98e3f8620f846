// What differs between node and browsers.

import { WrenliteError, refuse } from "./error.js";

const IS_NODE = typeof process === "object" && typeof process.versions?.node === "string";
// More would take a phone's slow cores, and each is a worker that has to start.
const DEFAULT_BROWSER_THREADS = 4;
// Emscripten starts the workers before the library could refuse their number.
const MOST_THREADS = 64;

/** Only an isolated page may share memory with workers, and those must come from its own origin. */
const pageAllowsThreads = () =>
  globalThis.crossOriginIsolated && new URL(import.meta.url).origin === globalThis.origin;

export async function chooseThreads(wanted) {
  if (wanted !== undefined && !(Number.isInteger(wanted) && wanted >= 0 && wanted <= MOST_THREADS)) {
    refuse(`threads must be a whole number from 0 to ${MOST_THREADS}, not ${String(wanted)}`);
  }
  if (!IS_NODE && !pageAllowsThreads()) return 1;
  if (wanted > 0) return wanted;
  if (IS_NODE && wanted === undefined) return 1;
  const cores = IS_NODE
    ? (await import("node:os")).availableParallelism()
    : navigator.hardwareConcurrency;
  return Math.min(cores, wanted === 0 ? MOST_THREADS : DEFAULT_BROWSER_THREADS);
}

export async function readModel(source) {
  if (ArrayBuffer.isView(source)) {
    return new Uint8Array(source.buffer, source.byteOffset, source.byteLength);
  }
  // Unlike instanceof, this knows the buffers of other realms, such as a test runner's.
  if (source?.[Symbol.toStringTag]?.endsWith("ArrayBuffer")) return new Uint8Array(source);
  const isAddress = typeof source === "string" || source instanceof URL;
  if (!isAddress && typeof source?.arrayBuffer !== "function") {
    refuse(`a model is a URL, a path, bytes, a Blob or a Response, not ${typeof source}`);
  }
  try {
    if (isAddress && IS_NODE && !/^(https?|data|blob):/i.test(source)) {
      const { readFile } = await import("node:fs/promises");
      return await readFile(/^file:/i.test(source) ? new URL(source) : source);
    }
    const body = isAddress ? await fetch(source) : source;
    if (body.ok === false) throw new Error(`the server answered ${body.status}`);
    return new Uint8Array(await body.arrayBuffer());
  } catch (cause) {
    const name = isAddress ? source : (source.url ?? source.name);
    const what = name ? `'${name}'` : "the model";
    throw new WrenliteError("bad_model", `cannot read ${what}: ${cause.message}`, { cause });
  }
}
