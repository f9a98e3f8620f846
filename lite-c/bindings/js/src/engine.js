// One instance of the WebAssembly module, which holds one model behind wrenlite_c.h.
//
// An instance's memory never shrinks, and ends at 4 GB. With one for each model, disposing of a
// model returns all of its memory, and no model can take another's.

import { WrenliteError, refuse } from "./error.js";
import { MAX_RANK, countOf, dtypeWithCode } from "./tensors.js";

// The structs' sizes and offsets, which module.c asserts.
const SETTINGS = { size: 48, threads: 0, skipOptimization: 16, memoryLimit: 24, timeout: 32 };
const PORT = { size: 120, name: 0, hasType: 4, type: 8, rank: 12, isExample: 16, shape: 24, axes: 88 };
const METADATA = { size: 12, key: 0, text: 4, textSize: 8 };
const ARRAY = { size: 80, data: 0, type: 4, rank: 8, shape: 16 };
const OUTPUT = { size: 96, index: 0, result: 16 };
const RUN_OPTIONS = { size: 24, timeout: 0 };

// By WrenliteErrorKind.
const KINDS = ["other", "bad_input", "bad_model", "unsupported", "out_of_memory", "timed_out"];
const ADDRESSES = 2 ** 32;
const ALIGNMENT = 64;
const utf8 = new TextDecoder("utf-8", { ignoreBOM: true });

export class Engine {
  #module;
  #model;
  /** The blocks to free at the end of the present call. */
  #blocks = [];
  #view;

  /** The workers start here, because a run cannot return to the event loop to wait for them. */
  static async start(threads) {
    try {
      const { default: instantiate } = await (threads > 1
        ? import("../wasm/wrenlite_threads.js")
        : import("../wasm/wrenlite.js"));
      const module = await new Promise((resolve, reject) => {
        const starting = { workers: threads - 1 };
        instantiate(starting).then(resolve, reject);
        // Emscripten would wait for ever for a worker that the page's policy forbids.
        const fail = () => reject(new Error("a worker has failed, so try {threads: 1}"));
        for (const worker of starting.PThread?.unusedWorkers ?? []) {
          worker.addEventListener?.("error", fail);
        }
      });
      return new Engine(module);
    } catch (cause) {
      throw new WrenliteError("other", `cannot start WebAssembly: ${cause.message}`, { cause });
    }
  }

  constructor(module) {
    this.#module = module;
  }

  stop() {
    this.#module?.PThread?.terminateAllThreads();
    this.#module = this.#view = null;
  }

  /** Returns what the model declares. */
  open(bytes, { threads, optimize, timeout, memoryLimit }) {
    this.#inScope((module) => {
      const settings = this.#zeros(SETTINGS.size);
      this.#setWord(settings + SETTINGS.threads, threads);
      this.#setWord(settings + SETTINGS.skipOptimization, optimize ? 0 : 1);
      this.#setWord(settings + SETTINGS.memoryLimit, Math.ceil(Math.min(memoryLimit, ADDRESSES - 1)));
      this.#memory().setFloat64(settings + SETTINGS.timeout, timeout, true);
      const result = this.#zeros(4);
      this.#check(module._wrenlite_open_memory(this.#copy(bytes), bytes.length, settings, result));
      this.#model = this.#word(result);
    });
    return this.#inScope((module) => ({
      inputs: this.#list(module._wrenlite_get_inputs, PORT).map((at) => this.#port(at)),
      outputs: this.#list(module._wrenlite_get_outputs, PORT).map((at) => this.#port(at)),
      metadata: this.#list(module._wrenlite_get_metadata, METADATA).map((at) => [
        this.#text(this.#word(at + METADATA.key)),
        this.#text(this.#word(at + METADATA.text), this.#word(at + METADATA.textSize)),
      ]),
    }));
  }

  /** Returns the outputs at these positions. */
  run(inputs, positions, timeout) {
    return this.#inScope((module) => {
      const arrays = this.#zeros(ARRAY.size * inputs.length);
      inputs.forEach((input, i) => this.#setArray(arrays + i * ARRAY.size, input));
      const outputs = this.#zeros(OUTPUT.size * positions.length);
      const slots = positions.map((_, i) => outputs + i * OUTPUT.size);
      slots.forEach((slot, i) => this.#setWord(slot + OUTPUT.index, positions[i]));
      const options = this.#zeros(RUN_OPTIONS.size);
      this.#memory().setFloat64(options + RUN_OPTIONS.timeout, timeout, true);
      this.#check(
        module._wrenlite_run_into(this.#model, arrays, inputs.length, outputs, slots.length, options),
      );
      try {
        return slots.map((slot) => this.#tensor(slot + OUTPUT.result));
      } finally {
        for (const at of slots) module._wrenlite_free(this.#word(at + OUTPUT.result + ARRAY.data));
      }
    });
  }

  #inScope(body) {
    if (this.#module === null) refuse("the model has been disposed of");
    try {
      return body(this.#module);
    } catch (cause) {
      if (cause instanceof WrenliteError) throw cause;
      // A trap or an overflow of the host's stack skips destructors, so nothing can be trusted.
      this.stop();
      throw new WrenliteError("other", `the model has stopped: ${cause.message}`, { cause });
    } finally {
      for (const block of this.#blocks.splice(0)) this.#module?._free(block);
    }
  }

  #check(status) {
    if (status === 0) return;
    const kind = KINDS[this.#module._wrenlite_get_last_error_kind()] ?? "other";
    throw new WrenliteError(kind, this.#text(this.#module._LITE_get_last_error() >>> 0));
  }

  /** Any call into the module may grow its memory, which replaces the buffer. */
  #memory() {
    const buffer = this.#module.wasmMemory.buffer;
    if (this.#view?.buffer !== buffer) this.#view = new DataView(buffer);
    return this.#view;
  }

  #bytes(at, size) {
    return new Uint8Array(this.#memory().buffer, at, size);
  }

  #word(at) {
    return this.#memory().getUint32(at, true);
  }

  #setWord(at, value) {
    this.#memory().setUint32(at, value, true);
  }

  #allocate(size) {
    const block = size < ADDRESSES ? this.#module._memalign(ALIGNMENT, size || 1) >>> 0 : 0;
    if (block === 0) throw outOfMemory(size);
    this.#blocks.push(block);
    return block;
  }

  #zeros(size) {
    const block = this.#allocate(size);
    this.#bytes(block, size).fill(0);
    return block;
  }

  #copy({ buffer, byteOffset, byteLength }) {
    const block = this.#allocate(byteLength);
    if (byteLength > 0) {
      this.#bytes(block, byteLength).set(new Uint8Array(buffer, byteOffset, byteLength));
    }
    return block;
  }

  /** From a copy, because a TextDecoder refuses shared memory. */
  #text(at, size = this.#bytes(at).indexOf(0)) {
    return utf8.decode(this.#bytes(at, size).slice());
  }

  #extents(at, rank) {
    const extent = (_, axis) => Number(this.#memory().getBigInt64(at + 8 * axis, true));
    return Array.from({ length: rank }, extent);
  }

  /** The addresses of the structs that a wrenlite_get_ function lists. */
  #list(get, { size }) {
    const count = this.#zeros(4);
    this.#check(get(this.#model, count, 0));
    const first = this.#zeros(size * this.#word(count));
    this.#check(get(this.#model, 0, first));
    return Array.from({ length: this.#word(count) }, (_, i) => first + i * size);
  }

  #port(at) {
    const rank = this.#word(at + PORT.rank);
    const declared = (extent, axis) => {
      const name = this.#word(at + PORT.axes + 4 * axis);
      return extent >= 0 ? extent : name === 0 ? null : this.#text(name);
    };
    return {
      name: this.#text(this.#word(at + PORT.name)),
      dtype: this.#word(at + PORT.hasType) ? dtypeWithCode(this.#word(at + PORT.type)).name : null,
      shape: rank > MAX_RANK ? null : this.#extents(at + PORT.shape, rank).map(declared),
      shapeIsExample: this.#word(at + PORT.isExample) !== 0,
    };
  }

  #setArray(at, { data, dtype, shape }) {
    const elements = this.#copy(data);
    if (dtype.name === "bool") {
      this.#bytes(elements, data.length).forEach((byte, i, all) => (all[i] = byte !== 0));
    }
    this.#setWord(at + ARRAY.data, elements);
    this.#setWord(at + ARRAY.type, dtype.code);
    this.#setWord(at + ARRAY.rank, shape.length);
    shape.forEach((extent, axis) => {
      this.#memory().setBigInt64(at + ARRAY.shape + 8 * axis, BigInt(extent), true);
    });
  }

  #tensor(at) {
    const dtype = dtypeWithCode(this.#word(at + ARRAY.type));
    const shape = this.#extents(at + ARRAY.shape, this.#word(at + ARRAY.rank));
    const view = new dtype.Array(this.#memory().buffer, this.#word(at + ARRAY.data), countOf(shape));
    try {
      return { dtype: dtype.name, shape, data: view.slice() };
    } catch {
      throw outOfMemory(view.byteLength);
    }
  }
}

const outOfMemory = (size) =>
  new WrenliteError("out_of_memory", `out of memory: could not allocate ${size} bytes`);
