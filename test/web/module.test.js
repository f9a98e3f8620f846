// check_package.py runs this, in a folder that has the package and the models.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync, readdirSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { pathToFileURL } from "node:url";
import { runInNewContext } from "node:vm";
import { WrenliteError, load } from "wrenlite";

const floats = (...values) => Float32Array.from(values);
const integers = (...values) => BigInt64Array.from(values, BigInt);
const failure = (kind, message) => ({ name: "WrenliteError", kind, message });
const threadCount = () => readdirSync("/proc/self/task").length;

function assertDense(model) {
  assert.deepEqual(model.run({ x: floats(1, 1, 1, 0, 1, 0) }), {
    y: { dtype: "float32", shape: [2, 2], data: floats(9, 0, 3, 4) },
  });
}

async function until(condition) {
  for (let tries = 0; !condition(); ++tries) {
    assert.ok(tries < 600, `never: ${condition}`);
    globalThis.gc();
    await sleep(50);
  }
}

test("a model says what it takes and gives", async () => {
  const model = await load("sum_and_pick.onnx");
  assert.deepEqual(model.inputs, [
    { name: "a", dtype: "float32", shape: ["N"] },
    { name: "b", dtype: "float32", shape: ["N"] },
    { name: "at", dtype: "int64", shape: [] },
  ]);
  assert.deepEqual(model.outputs[1], { name: "picked", dtype: "float32", shape: [] });
  assert.equal(model.threads, 1);
});

test("every kind of source loads", async () => {
  const file = readFileSync("dense.onnx");
  const buffer = Uint8Array.from(file).buffer;
  const url = pathToFileURL("dense.onnx");
  const sources = [
    url,
    url.href,
    buffer,
    new DataView(buffer),
    Uint8Array.of(0, ...file, 0xff).subarray(1, -1),
    runInNewContext("Uint8Array.from(file).buffer", { file }),
    new Blob([file]),
    new Response(file),
  ];
  for (const source of sources) assertDense(await load(source));
});

test("a server's refusal is reported", async (t) => {
  const server = createServer(({ url }, response) => {
    response.writeHead(url === "/dense" ? 200 : 404).end(readFileSync("dense.onnx"));
  });
  await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
  t.after(() => server.close().closeAllConnections());
  const origin = `http://127.0.0.1:${server.address().port}`;
  assertDense(await load(`${origin}/dense`));
  await assert.rejects(load(`${origin}/other`), failure("bad_model", /\/other'.*answered 404/));
});

for (const [file, dtype, data] of [
  ["float", "float32", floats(-0, NaN, 1e-45)],
  ["double", "float64", Float64Array.of(Math.PI, 5e-324)],
  ["int8", "int8", Int8Array.of(-128, 127)],
  ["int16", "int16", Int16Array.of(-32768, 1)],
  ["int32", "int32", Int32Array.of(-(2 ** 31), 1)],
  ["int64", "int64", BigInt64Array.of(2n ** 63n - 1n, -1n)],
  ["uint8", "uint8", Uint8Array.of(255, 0)],
  ["uint16", "uint16", Uint16Array.of(65535, 0)],
  ["uint32", "uint32", Uint32Array.of(2 ** 32 - 1, 0)],
  ["uint64", "uint64", BigUint64Array.of(2n ** 64n - 1n, 0n)],
  ["float16", "float16", Uint16Array.of(0x3c00, 0xfbff)],
  ["bfloat16", "bfloat16", Uint16Array.of(0x3f80, 0xff7f)],
  ["bool", "bool", Uint8Array.of(1, 0)],
]) {
  test(`${dtype} travels exactly, and a result can be fed back`, async () => {
    const model = await load(`${file}.onnx`);
    const { y } = model.run({ x: data });
    assert.deepEqual(y, { dtype, shape: [data.length], data });
    assert.deepEqual(model.run({ x: y }).y, y);
    assert.deepEqual(model.run({ x: data.subarray(1) }).y.data, data.slice(1));
    assert.deepEqual(model.run({ x: data.subarray(0, 0) }).y.shape, [0]);
  });
}

test("a canvas's bytes are uint8, and any byte but 0 is true", async () => {
  const bytes = Uint8ClampedArray.of(0, 1, 2);
  assert.deepEqual((await load("uint8.onnx")).run({ x: bytes }).y.data, Uint8Array.of(0, 1, 2));
  const negated = (await load("not.onnx")).run({ x: Uint8Array.from(bytes) });
  assert.deepEqual(negated.y.data, Uint8Array.of(1, 0, 0));
});

test("names and metadata are only text", async () => {
  const model = await load("odd_names.onnx", { threads: 2 });
  assert.deepEqual([...model.metadata], [["labels", "\ufeffcat\0dög"]]);
  const results = model.run({ "größe 图": floats(7) });
  assert.equal(Object.getPrototypeOf(results), Object.prototype);
  assert.deepEqual(Object.entries(results)[0][1].data, floats(7));
  model.dispose();
});

for (const threads of [1, 3]) {
  test(`a network agrees with ONNX Runtime on ${threads} threads`, async () => {
    const { x, y } = JSON.parse(readFileSync("cnn.json"));
    const model = await load("cnn.onnx", { threads });
    assert.equal(model.threads, threads);
    for (let run = 0; run < 5; ++run) {
      const { data } = model.run({ x: { data: Float32Array.from(x), shape: [1, 3, 40, 56] } }).y;
      assert.equal(data.length, y.length);
      y.forEach((want, i) => assert.ok(Math.abs(data[i] - want) <= 1e-4 * (1 + Math.abs(want))));
    }
    model.dispose();
  });
}

test("memory grows past 2 GB, and results outlive it", async () => {
  const model = await load("float.onnx", { threads: 2 });
  const first = model.run({ x: floats(1, 2) }).y.data;
  const x = new Float32Array(280e6);
  x[x.length - 1] = 3;
  assert.equal(model.run({ x }).y.data.at(-1), 3);
  model.dispose();
  assert.deepEqual(first, floats(1, 2));
});

test("only the outputs that are asked for are computed", async () => {
  const model = await load("sum_and_pick.onnx");
  const inputs = { a: floats(1, 2), b: floats(10, 20), at: integers(5) };
  assert.deepEqual(model.run(inputs, { outputs: ["sum"] }), {
    sum: { dtype: "float32", shape: [2], data: floats(11, 22) },
  });
  assert.throws(() => model.run(inputs), failure("bad_input", /5/));
  assert.deepEqual(model.run({ ...inputs, at: integers(1) }).picked.shape, []);
});

test("a bad input is named, and the model goes on", async () => {
  const model = await load("dense.onnx");
  const x = floats(1, 2, 3);
  for (const [inputs, message, options] of [
    [{}, /input 'x' is missing/],
    [{ x, z: x }, /no input 'z', only 'x'/],
    [x, /an object of arrays by name/],
    [{ x: [1, 2, 3] }, /'x' must be a typed array/],
    [{ x: Float64Array.from(x) }, /needs a Float32Array, not a Float64Array/],
    [{ x: { data: x, shape: [1, 3], dtype: "int32" } }, /must be float32, not int32/],
    [{ x: floats(1, 2) }, /2 elements, which do not fit the shape \[N, 3\]/],
    [{ x: { data: x, shape: [2, 3] } }, /3 elements, but its shape \[2, 3\] has 6/],
    [{ x: { data: x, shape: [3, 1] } }, /declares \[N, 3\]/],
    [{ x: { data: x, shape: [-1, -3] } }, /whole numbers/],
    [{ x: { data: floats(), shape: [0, 2 ** 32 + 3] } }, /declares \[N, 3\]/],
    [{ x }, /no output 'z'/, { outputs: ["z"] }],
    [{ x }, /no option 'timeOut'/, { timeOut: 1 }],
    [{ x }, /timeout must be a number/, { timeout: NaN }],
  ]) {
    assert.throws(() => model.run(inputs, options), failure("bad_input", message));
  }
  assertDense(model);
});

test("checkShapes: false leaves shapes to the model", async () => {
  const model = await load("dense.onnx", { checkShapes: false, optimize: false });
  const { y } = model.run({ x: { data: floats(1, 1, 1), shape: [3] } });
  assert.deepEqual(y, { dtype: "float32", shape: [2], data: floats(9, 0) });
});

test("a failed load has a kind", async () => {
  for (const [source, options, kind, message] of [
    ["absent.onnx", {}, "bad_model", /cannot read 'absent.onnx'/],
    [readFileSync("cnn.onnx").subarray(0, 999), {}, "bad_model", /truncated/],
    [new Uint8Array(), {}, "bad_model", /./],
    ["unknown_operator.onnx", {}, "unsupported", /Conjure/],
    ["cnn.onnx", { memoryLimit: 1000 }, "out_of_memory", /limit of 1000/],
    [7, {}, "bad_input", /not number/],
    ["dense.onnx", { threads: -1 }, "bad_input", /threads must be/],
    ["dense.onnx", { thread: 2 }, "bad_input", /no option 'thread'/],
  ]) {
    await assert.rejects(load(source, options), failure(kind, message));
  }
  await assert.rejects(load("absent.onnx"), WrenliteError);
});

test("limits end a run, and the model goes on", async () => {
  const negations = await load("negations.onnx");
  const endless = () => negations.run({ n: integers(2 ** 62), x: floats(1) }, { timeout: 0.05 });
  assert.throws(endless, failure("timed_out", /after 0.05 s/));
  assert.deepEqual(negations.run({ n: integers(3), x: floats(1) }).y.data, floats(-1));

  const zeros = await load("zeros.onnx");
  assert.throws(() => zeros.run({ n: integers(2 ** 30 + 1) }), failure("out_of_memory", /32-bit/));
  assert.deepEqual(zeros.run({ n: integers(2) }).y.data, floats(0, 0));
});

test("the deepest models fit the stack", async () => {
  const names = readdirSync(".").filter((name) => name.startsWith("deep_"));
  assert.ok(names.length > 0);
  for (const name of names) {
    const [result] = Object.values((await load(name)).run({ x: floats(1) }));
    assert.deepEqual(result.data, floats(-1), name);
  }
});

test("runs leak nothing", async () => {
  // Their inputs, and their outputs, each add up to more than the address space.
  const model = await load("float.onnx");
  const x = new Float32Array(2 ** 22);
  for (let run = 0; run < 300; ++run) assert.equal(model.run({ x }).y.data.length, x.length);
});

test("workers end on disposal, on a failed load, and with a dropped model", async () => {
  await sleep(500); // for those of the tests above
  const before = threadCount();
  const model = await load("dense.onnx", { threads: 4 });
  assert.ok(threadCount() >= before + 3);
  model.dispose();
  model.dispose();
  assert.throws(() => assertDense(model), failure("bad_input", /disposed/));
  await assert.rejects(load("absent.onnx", { threads: 4 }));
  await load("dense.onnx", { threads: 4 }).then(assertDense);
  await until(() => threadCount() <= before);
});

test("workers do not keep node alive", () => {
  const program = `import { load } from "wrenlite";
    globalThis.model = await load("dense.onnx", { threads: 3 });
    console.log(model.run({ x: Float32Array.of(1, 1, 1) }).y.data[0]);`;
  writeFileSync("lingering.js", program);
  const options = { encoding: "utf8", timeout: 60_000 };
  assert.equal(execFileSync(process.execPath, ["lingering.js"], options), "9\n");
});
