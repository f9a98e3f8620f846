// Elements and numbers. Names come from the model, so they only ever become text nodes.

const byId = (id) => document.getElementById(id);
const sum = (items, value) => items.reduce((total, item) => total + value(item), 0);
const largest = (items, value) => items.reduce((most, item) => Math.max(most, value(item)), -Infinity);
const smallest = (items, value) => -largest(items, (item) => -value(item));

function filled(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  for (const child of children.flat()) element.append(child);
  return element;
}

const html = (tag, attributes, ...children) => filled(document.createElement(tag), attributes, children);
const svg = (tag, attributes, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

function scaled(amount, units) {
  let unit = 0;
  for (; amount >= 999.5 && unit + 1 < units.length; ++unit) amount /= 1000;
  const digits = unit === 0 || amount >= 999.5 ? amount.toFixed(0) : amount.toPrecision(3);
  return `${digits}\u00a0${units[unit]}`.trim();
}

const withoutZeros = (text) => text.replace(/\.0+\b|(\.\d*[1-9])0+\b/, "$1");

const withPrefix = (amount, unit) => scaled(amount, ["", "k", "M", "G", "T"].map((prefix) => prefix + unit));
const duration = (ms) => (ms === 0 ? "0" : scaled(ms * 1e6, ["ns", "\u00b5s", "ms", "s"]));
const percent = (share, decimals = 0) => `${(100 * share).toFixed(decimals)}%`;
const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
const shapeText = (tensor) => tensor.shape.join("\u00d7") || "scalar";

// The first pattern that an operator's name matches gives its colour.
const FAMILIES = [
  { title: "Convolution", colour: "--convolution", pattern: /Conv/ },
  { title: "Matrix product", colour: "--product", pattern: /MatMul|Recurrent/ },
  { title: "Attention", colour: "--attention", pattern: /Attention/ },
  { title: "Pooling and normalisation", colour: "--reduction", pattern: /Pool|Reduce|Softmax|Normalize/ },
  { title: "Element-wise", colour: "--elementwise", matches: (layer) => layer.operations > 0 },
  { title: "Moving data, and the rest", colour: "--movement", pattern: /./ },
];

const familyOf = (layer) =>
  FAMILIES.find((family) => (family.pattern ? family.pattern.test(layer.operator) : family.matches(layer)));
const paint = (family) => `color: var(${family.colour})`;
const swatch = (family) => html("span", { class: "swatch", style: paint(family) });
