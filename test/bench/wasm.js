// For wasm.py: runs a model once for each line that arrives, and answers with a line. Inputs and
// outputs are files of bare elements.

const { readFileSync, writeFileSync } = require("node:fs");
const { createInterface } = require("node:readline");

const ARRAYS = { float32: Float32Array, int64: BigInt64Array, uint8: Uint8Array };

async function main({ entry, path, threads, inputs, folder }) {
  const { load } = await import(entry);
  const model = await load(path, { threads });
  const feed = {};
  for (const { name, dtype, shape, file } of inputs) {
    feed[name] = { data: new ARRAYS[dtype](Uint8Array.from(readFileSync(file)).buffer), shape };
  }
  const outputs = Object.values(model.run(feed)).map(({ dtype, data }, index) => {
    writeFileSync(`${folder}/output${index}`, data);
    return dtype;
  });
  console.log(JSON.stringify({ version: process.version, outputs }));
  for await (const _ of createInterface({ input: process.stdin })) {
    model.run(feed);
    console.log();
  }
}

main(JSON.parse(process.argv[2]));
