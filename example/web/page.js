// Classifies a picture with the model in ../classifier, and times it.

const FOLDER = new URL("../classifier/", import.meta.url);
const SIDE = 28;
const SHOWN_CLASSES = 5;

const byId = (id) => document.getElementById(id);
// File names and messages only ever become text.
const show = (id, text) => (byId(id).textContent = text);
const milliseconds = (time) => `${time < 100 ? time.toPrecision(2) : time.toFixed(0)} ms`;

async function download(name) {
  const response = await fetch(new URL(name, FOLDER));
  if (!response.ok) throw new Error(`cannot read '${name}': the server answered ${response.status}`);
  return response;
}

/** What the model was trained on: an item that fills a square, light on black, from 0 to 1. */
async function pixelsOf(file) {
  const bitmap = await createImageBitmap(file);
  const scale = SIDE / Math.max(bitmap.width, bitmap.height);
  const [width, height] = [bitmap.width, bitmap.height].map((n) => Math.round(n * scale) || 1);
  const context = new OffscreenCanvas(width, height).getContext("2d");
  context.fillStyle = "white";
  context.fillRect(0, 0, width, height);
  context.imageSmoothingQuality = "high";
  context.drawImage(bitmap, 0, 0, width, height);
  const { data } = context.getImageData(0, 0, width, height);
  const grey = (i) => (0.299 * data[4 * i] + 0.587 * data[4 * i + 1] + 0.114 * data[4 * i + 2]) / 255;

  const corners = [0, width - 1, width * (height - 1), width * height - 1];
  const isOnLight = corners.filter((i) => grey(i) > 0.5).length > 2;
  const pixels = new Float32Array(SIDE * SIDE);
  const first = ((SIDE - height) >> 1) * SIDE + ((SIDE - width) >> 1);
  for (let i = 0; i < width * height; ++i) {
    pixels[first + Math.floor(i / width) * SIDE + (i % width)] = isOnLight ? 1 - grey(i) : grey(i);
  }
  return pixels;
}

function draw(pixels) {
  const image = new ImageData(SIDE, SIDE);
  pixels.forEach((value, i) => image.data.fill(255 * value, 4 * i, 4 * i + 3).fill(255, 4 * i + 3, 4 * i + 4));
  byId("picture").getContext("2d").putImageData(image, 0, 0);
}

/** A page's clock is coarse, and the first runs are slow, so this takes the best of some batches. */
function timeOf(run) {
  const batch = () => {
    const start = performance.now();
    let runs = 0;
    for (; performance.now() - start < 20; ++runs) run();
    return (performance.now() - start) / runs;
  };
  return Math.min(...Array.from({ length: 5 }, batch));
}

function rowOf({ label, probability }) {
  const row = byId("class").content.cloneNode(true);
  row.querySelector("span").textContent = label;
  row.querySelector("progress").value = probability;
  row.querySelector("output").textContent = `${(100 * probability).toFixed(1)}%`;
  return row;
}

function showProblem(error) {
  byId("classes").replaceChildren();
  draw([]);
  show("answer", "That did not work");
  show("run-time", "–");
  show("problem", error.message);
}

async function start() {
  const begin = performance.now();
  const { load } = await import("wrenlite");
  const model = await load(new URL("fashion.onnx", FOLDER));
  show("load-time", milliseconds(performance.now() - begin));
  show("threads", model.threads);
  byId("isolation").hidden = crossOriginIsolated;
  const labels = (await (await download("labels.txt")).text()).split(/\r?\n/);
  return { model, labels };
}

const started = start();

async function classify(name, file) {
  show("name", name);
  const { model, labels } = await started;
  const picture = await pixelsOf(await file);
  const { probabilities } = model.run({ picture });
  const classes = Array.from(probabilities.data, (probability, i) => ({ label: labels[i], probability }));
  classes.sort((a, b) => b.probability - a.probability);

  draw(picture);
  show("problem", "");
  show("answer", classes[0].label);
  byId("classes").replaceChildren(...classes.slice(0, SHOWN_CLASSES).map(rowOf));
  show("run-time", milliseconds(timeOf(() => model.run({ picture }))));
}

// One at a time, so that the last picture chosen is the last one shown.
let queue = Promise.resolve();
const enqueue = (name, file) => (queue = queue.then(() => classify(name, file)).catch(showProblem));
const choose = ([file]) => file && enqueue(file.name, file);

byId("file").addEventListener("change", (event) => choose(event.target.files));
addEventListener("dragover", (event) => event.preventDefault());
addEventListener("drop", (event) => {
  event.preventDefault();
  choose(event.dataTransfer.files);
});
enqueue("sample.png", download("sample.png").then((response) => response.blob()));
