// Element types, and checking a caller's arrays against what the model declares.

import { refuse } from "./error.js";

export const MAX_RANK = 8;

/** `code` is the LiteDataType. The first type with a kind of array is what that array means. */
export const DTYPES = [
  { name: "float32", code: 0, Array: Float32Array },
  { name: "float64", code: 65, Array: Float64Array },
  { name: "int8", code: 4, Array: Int8Array },
  { name: "int16", code: 3, Array: Int16Array },
  { name: "int32", code: 2, Array: Int32Array },
  { name: "int64", code: 8, Array: BigInt64Array },
  { name: "uint8", code: 5, Array: Uint8Array, alias: "Uint8ClampedArray" },
  { name: "uint16", code: 7, Array: Uint16Array },
  { name: "uint32", code: 68, Array: Uint32Array },
  { name: "uint64", code: 66, Array: BigUint64Array },
  { name: "float16", code: 1, Array: Uint16Array, alias: "Float16Array" },
  { name: "bfloat16", code: 67, Array: Uint16Array },
  { name: "bool", code: 64, Array: Uint8Array },
];

export const dtypeWithCode = (code) => DTYPES.find((dtype) => dtype.code === code);
export const countOf = (shape) => shape.reduce((count, extent) => count * extent, 1);

const isOpen = (extent) => typeof extent !== "number";
const describe = (shape) => `[${Array.from(shape, (extent) => String(extent ?? "?")).join(", ")}]`;

/** Returns the input as {data, dtype, shape}, where the dtype is one of DTYPES. */
export function checkedInput(port, given, checksShape) {
  const fail = (reason) => refuse(`input '${port.name}' ${reason}`);
  const { data, shape, dtype } = ArrayBuffer.isView(given) ? { data: given } : (given ?? {});
  if (!ArrayBuffer.isView(data)) fail("must be a typed array, or {data, shape} with one");
  return {
    data,
    dtype: checkedType(port, data[Symbol.toStringTag], dtype, fail),
    shape: checkedShape(port, data.length, shape, checksShape, fail),
  };
}

function checkedType(port, arrayName, stated, fail) {
  const expected = port.dtype ?? stated;
  if (stated !== undefined && stated !== expected) fail(`must be ${expected}, not ${stated}`);
  const candidates = DTYPES.filter(({ name }) => expected === undefined || name === expected);
  const dtype = candidates.find(({ Array, alias }) => [Array.name, alias].includes(arrayName));
  if (dtype !== undefined) return dtype;
  if (candidates.length !== 1) fail(`cannot be ${stated ?? arrayName}`);
  fail(`is ${expected}, so it needs a ${candidates[0].Array.name}, not a ${arrayName}`);
}

function checkedShape(port, length, stated, checksShape, fail) {
  const declared = port.shape;
  const shape = stated ?? impliedShape(declared, length, fail);
  const isExtent = (extent) => Number.isSafeInteger(extent) && extent >= 0;
  if (!Array.isArray(shape) || shape.length > MAX_RANK || !Array.from(shape).every(isExtent)) {
    fail(`needs a shape that is an array of up to ${MAX_RANK} whole numbers`);
  }
  if (countOf(shape) !== length) {
    fail(`has ${length} elements, but its shape ${describe(shape)} has ${countOf(shape)}`);
  }
  const agrees = (extent, axis) => isOpen(extent) || extent === shape[axis];
  if (checksShape && declared && !(declared.length === shape.length && declared.every(agrees))) {
    fail(`has the shape ${describe(shape)}, but the model declares ${describe(declared)}`);
  }
  return shape;
}

function impliedShape(declared, length, fail) {
  if (declared === null || declared.filter(isOpen).length > 1) {
    fail("needs {data, shape}, because its length does not tell its shape");
  }
  const extent = length / countOf(declared.filter((each) => !isOpen(each)));
  if (declared.some(isOpen) && !Number.isInteger(extent)) {
    fail(`has ${length} elements, which do not fit the shape ${describe(declared)}`);
  }
  return declared.map((each) => (isOpen(each) ? extent : each));
}
