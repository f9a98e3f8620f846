// It only has to compile.
import { ErrorKind, Model, WrenliteError, load } from "wrenlite";

const model: Model = await load(new Uint8Array(), { threads: 2, timeout: 1 });
const { y } = model.run({ a: new Float32Array(), b: { data: new BigInt64Array(), shape: [0] } });
if (y.dtype === "int64") BigInt.asIntN(8, y.data[0]);
if (y.dtype === "float32") Math.abs(y.data[0]);
export const kind = (error: unknown): ErrorKind | null =>
  error instanceof WrenliteError ? error.kind : null;

// @ts-expect-error: it may hold bigints
Math.abs(y.data[0]);
// @ts-expect-error: not a typed array
model.run({ a: [1, 2] });
// @ts-expect-error: misspelt
await load("model.onnx", { thread: 2 });
