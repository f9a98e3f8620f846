import { refuse, requireAmount, requireKnown } from "./error.js";
import { checkedInput } from "./tensors.js";

// Workers would keep the memory of a model that is dropped without dispose().
const abandoned = new FinalizationRegistry((engine) => engine.stop());

const publicPort = ({ name, dtype, shape }) =>
  Object.freeze({ name, dtype, shape: Object.freeze(shape) });

function positionOf(ports, role, name) {
  const position = ports.findIndex((port) => port.name === name);
  if (position >= 0) return position;
  const names = ports.map((port) => `'${port.name}'`).join(", ");
  refuse(`the model has no ${role} '${name}', only ${names || "none"}`);
}

export class Model {
  #engine;
  #checksShapes;

  constructor(engine, bytes, settings, checksShapes) {
    const { inputs, outputs, metadata } = engine.open(bytes, settings);
    this.inputs = Object.freeze(inputs.map(publicPort));
    this.outputs = Object.freeze(outputs.map(publicPort));
    this.metadata = new Map(metadata);
    this.threads = settings.threads;
    this.#checksShapes = inputs.map((port) => checksShapes && !port.shapeIsExample);
    this.#engine = engine;
    abandoned.register(this, engine);
    Object.freeze(this);
  }

  run(inputs, options) {
    const { outputs = this.outputs.map((port) => port.name), timeout = 0, ...unknown } =
      options ?? {};
    requireKnown(unknown);
    requireAmount("timeout", timeout);
    if (!Array.isArray(outputs)) refuse("outputs must be an array of names");
    if (typeof inputs !== "object" || inputs === null || Symbol.iterator in inputs) {
      refuse("the inputs must be an object of arrays by name");
    }
    for (const name of Object.keys(inputs)) positionOf(this.inputs, "input", name);
    const arrays = this.inputs.map((port, i) => {
      if (!Object.hasOwn(inputs, port.name)) refuse(`input '${port.name}' is missing`);
      return checkedInput(port, inputs[port.name], this.#checksShapes[i]);
    });
    const names = [...new Set(outputs)];
    const positions = names.map((name) => positionOf(this.outputs, "output", name));
    const results = this.#engine.run(arrays, positions, timeout);
    return Object.fromEntries(names.map((name, i) => [name, results[i]]));
  }

  dispose() {
    this.#engine.stop();
  }
}

if (Symbol.dispose) Model.prototype[Symbol.dispose] = Model.prototype.dispose;
