/** The typed array that holds each element type. 16-bit floats travel as their bits. */
export interface Arrays {
  float32: Float32Array;
  float64: Float64Array;
  float16: Uint16Array;
  bfloat16: Uint16Array;
  int8: Int8Array;
  int16: Int16Array;
  int32: Int32Array;
  int64: BigInt64Array;
  uint8: Uint8Array;
  uint16: Uint16Array;
  uint32: Uint32Array;
  uint64: BigUint64Array;
  bool: Uint8Array;
}

export type DType = keyof Arrays;
export type Elements = Arrays[DType] | Uint8ClampedArray;

/** Dense, row-major elements. Testing `dtype` narrows the type of `data`. */
export type Tensor = { [T in DType]: { dtype: T; shape: number[]; data: Arrays[T] } }[DType];

/** A bare array will do if the model declares the shape, with at most one open extent. */
export type Input = Elements | { data: Elements; shape: readonly number[]; dtype?: DType };

/** An input or output as the model declares it. What it does not declare is null. */
export interface Port {
  readonly name: string;
  readonly dtype: DType | null;
  /** An open extent is its name, such as "batch", or null. A scalar's shape is []. */
  readonly shape: readonly (number | string | null)[] | null;
}

export interface LoadOptions {
  /**
   * The threads of a run, the caller's included. 0 is one for each core. The default is 1 in node,
   * and up to 4 in a browser. A page that is not cross-origin isolated always gets 1.
   */
  threads?: number;
  /** `false` runs the graph without folding or fusion. */
  optimize?: boolean;
  /** `false` tries shapes that an ONNX model does not declare. */
  checkShapes?: boolean;
  /** The seconds that the load, and each run, may take. */
  timeout?: number;
  /** The bytes that the model may allocate. */
  memoryLimit?: number;
}

export interface RunOptions {
  /** Returns only these, and computes only what they need. */
  outputs?: readonly string[];
  /** Replaces the model's, in seconds. */
  timeout?: number;
}

export interface Model {
  readonly inputs: readonly Port[];
  readonly outputs: readonly Port[];
  /** The texts stored in an ONNX model. */
  readonly metadata: ReadonlyMap<string, string>;
  /** How many threads a run has. */
  readonly threads: number;

  /** Runs on the calling thread, and returns new arrays by name. */
  run(inputs: Readonly<Record<string, Input>>, options?: RunOptions): Record<string, Tensor>;
  /** Ends the model's threads and lets go of all its memory. Results stay valid. */
  dispose(): void;
}

/** Loads an ONNX, .mge or .wren model. A string is a URL, or in node also a path. */
export function load(
  source: string | URL | ArrayBuffer | ArrayBufferView | Blob | Response,
  options?: LoadOptions,
): Promise<Model>;

export type ErrorKind =
  | "bad_input"
  | "bad_model"
  | "unsupported"
  | "out_of_memory"
  | "timed_out"
  | "other";

/** What `load` rejects with, and `run` throws. */
export class WrenliteError extends Error {
  constructor(kind: ErrorKind, message: string, options?: { cause?: unknown });
  readonly kind: ErrorKind;
}
