// Fills the page from the findings, which are what --json prints.

const findings = JSON.parse(byId("findings").textContent);
const { machine, model, plan } = findings;
const test = findings.tests.at(-1);
const totalMs = sum(findings.layers, (layer) => layer.ms);

/** Adds the rates of a layer, or of the sum of several. */
function withRates(item) {
  const gflops = item.ms > 0 ? item.operations / item.ms / 1e6 : 0;
  return { ...item, gflops, share: item.ms / totalMs || 0, intensity: item.operations / item.bytes };
}

function total(members) {
  const of = (key) => sum(members, (layer) => layer[key] ?? 0);
  return withRates({ ...members[0], count: members.length, ms: of("ms"), operations: of("operations"), bytes: of("bytes") });
}

const layers = findings.layers.map((layer, step) => withRates({ ...layer, step, family: familyOf(layer), marks: [] }));
const gflopsText = (item) => (item.gflops > 0 ? item.gflops.toFixed(1) : "");
const peakText = (item) => (item.gflops > 0 && machine.peak_gflops ? percent(item.gflops / machine.peak_gflops) : "");

function describeLayer(layer) {
  const fused = layer.fused.map((node) => `${node.name} (${node.operator})`);
  return [
    layer.name,
    `Step ${layer.step}: ${layer.operator}, kernel ${layer.kernel}`,
    `${layer.inputs.map(shapeText).join(", ")} \u2192 ${layer.outputs.map(shapeText).join(", ")}`,
    `${duration(layer.ms)}, ${percent(layer.share, 1)} of the run`,
    layer.gflops > 0 ? `${withPrefix(layer.operations, "FLOP")} at ${gflopsText(layer)} GFLOP/s` : "",
    fused.length > 0 ? `Fused: ${fused.join(", ")}` : "",
  ];
}

/** Pointing at any mark of a layer lights all of them, and a click finds its row. */
function link(element, layer, lines) {
  const tip = byId("tip");
  const light = (isLit) => layer.marks.forEach((mark) => mark.classList.toggle("lit", isLit));
  layer.marks.push(element);
  element.onpointerenter = () => {
    light(true);
    tip.replaceChildren(...(lines ?? describeLayer(layer)).map((line) => html("p", {}, line)));
    tip.hidden = false;
  };
  element.onpointermove = (event) => {
    tip.style.left = `${Math.min(event.clientX + 14, innerWidth - tip.offsetWidth - 20)}px`;
    tip.style.top = `${Math.min(event.clientY + 18, innerHeight - tip.offsetHeight - 8)}px`;
  };
  element.onpointerleave = () => {
    light(false);
    tip.hidden = true;
  };
  if (element instanceof SVGElement) {
    element.onclick = () => {
      layer.row.scrollIntoView({ block: "center" });
      layer.row.animate({ background: ["var(--reduction)", "transparent"] }, 2500);
    };
  }
  return element;
}

const collator = new Intl.Collator("en", { numeric: true });

/** Columns have a title, the key to sort by, and perhaps the cell's content and class. */
function fillTable(table, columns, items, sortedBy) {
  const body = html("tbody", {});
  for (const item of items) {
    item.row = html("tr", {}, columns.map(({ key, content = key, kind = "" }) => html("td", { class: kind }, content(item))));
  }
  const headers = columns.map(({ title, kind = "" }) => html("th", { class: kind }, html("button", {}, title)));
  const sortBy = (index) => {
    const { key, kind } = columns[index];
    const order = headers[index].ariaSort;
    const descends = order ? order === "ascending" : kind === "number" && index > 0;
    for (const header of headers) header.ariaSort = null;
    headers[index].ariaSort = descends ? "descending" : "ascending";
    const compare = (a, b) => (typeof a === "string" ? collator.compare(a, b) : a - b);
    for (const item of items.slice().sort((a, b) => (descends ? -1 : 1) * compare(key(a), key(b)))) body.append(item.row);
  };
  headers.forEach((header, index) => (header.onclick = () => sortBy(index)));
  table.append(html("thead", {}, html("tr", {}, headers)), body);
  sortBy(columns.findIndex((column) => column.title === sortedBy));
}

const operatorColumn = { title: "Operator", key: (item) => item.operator, content: (item) => [swatch(item.family), item.operator] };

function timeColumns(items) {
  const most = largest(items, (item) => item.ms);
  const meter = (item) =>
    html("span", { class: "meter", style: paint(item.family) }, html("i", { style: `width: ${percent(item.ms / most, 1)}` }));
  return [
    { title: "Time", key: (item) => item.ms, content: (item) => duration(item.ms) },
    { title: "Share", key: (item) => item.ms, content: (item) => [percent(item.share, 1), meter(item)] },
    { title: "GFLOP/s", key: (item) => item.gflops, content: gflopsText },
    { title: "Of peak", key: (item) => item.gflops, content: peakText },
  ].map((column) => ({ ...column, kind: "number" }));
}

function showHeader() {
  document.title = byId("title").textContent = findings.path.split("/").slice(findings.path.endsWith("/model.onnx") ? -2 : -1).join("/");
  const networks = findings.networks > 1 ? [`${counted(findings.networks, "network")} at once`] : [];
  const runs = test.latency_ms ? counted(test.latency_ms.runs.length, "timed run") : "no timed runs";
  byId("subtitle").textContent = [machine.processor, machine.isa, counted(machine.threads, "thread"), ...networks, runs].join(" \u00b7 ");

  const all = total(layers);
  const latency = test.latency_ms;
  const nodes = sum(Object.values(model.operators), (count) => count);
  const cards = [
    latency && ["Median latency", duration(latency.p50), `99% within ${duration(latency.p99)}`],
    ["Speed", `${all.gflops.toPrecision(3)} GFLOP/s`, peakText(all) && `${peakText(all)} of float32 peak`],
    ["Arithmetic", withPrefix(plan.operations, "FLOP"), `${counted(nodes, "node")}, ${counted(plan.steps, "step")}`],
    ["Parameters", withPrefix(model.parameters, ""), withPrefix(model.parameter_bytes, "B")],
    ["Working memory", withPrefix(plan.arena_bytes, "B"), `process peak ${withPrefix(findings.peak_memory_bytes, "B")}`],
    ["Load", duration(findings.load_ms), findings.first_run_ms ? `first run ${duration(findings.first_run_ms)}` : ""],
  ];
  for (const [title, figure, detail] of cards.filter(Boolean)) {
    const note = (text) => html("p", { class: "note" }, text);
    byId("cards").append(html("div", { class: "card" }, note(title), html("b", {}, figure), note(detail)));
  }
}

function showChecks() {
  const place = (fault) => `${fault.node} (${fault.operator || "input"}): ${fault.complaint}`;
  findings.tests.forEach(({ name, outputs, verification }) => {
    const add = (isGood, text) => {
      byId("checks").hidden = false;
      const verdict = html("b", { class: isGood ? "good" : "bad" }, isGood ? "\u2713 " : "\u2717 ");
      byId("checks").append(html("p", {}, verdict, name ? `${name}: ` : "", text));
    };
    if (verification) {
      const { differences, first_nan: nan, values } = verification;
      if (differences.length === 0) add(true, `The reference kernels agree on ${counted(values, "value")}.`);
      for (const fault of differences.slice(0, 10)) add(false, `The reference kernels disagree at ${place(fault)}`);
      if (nan) add(verification.passed, `The first NaN is at ${place(nan)}`);
    }
    const compared = outputs.filter((output) => "as_expected" in output);
    if (compared.length > 0 && compared.every((output) => output.as_expected)) add(true, `${counted(compared.length, "output")} as expected.`);
    outputs.forEach(({ complaint }, index) => complaint && add(false, `Output ${model.outputs[index].name}: ${complaint}`));
  });
}

function showTime() {
  byId("timeline").append(drawTimeline(layers, byId("timeline").clientWidth, link));
  for (const family of FAMILIES) {
    const members = layers.filter((layer) => layer.family === family);
    if (members.length > 0) byId("legend").append(html("span", {}, swatch(family), `${family.title} ${percent(total(members).share, 1)}`));
  }
  const names = [...new Set(layers.map((layer) => layer.operator))];
  const operators = names.map((name) => total(layers.filter((layer) => layer.operator === name)));
  const steps = { title: "Steps", key: (item) => item.count, kind: "number" };
  fillTable(byId("operators"), [operatorColumn, steps, ...timeColumns(operators)], operators, "Time");
  if (test.latency_ms?.runs.length > 1) byId("runs").append(drawRuns(test.latency_ms));
  else byId("runs").hidden = true;
}

function showPorts() {
  for (const [role, key] of [["in", "inputs"], ["out", "outputs"]]) {
    test[key].forEach((tensor, index) => byId("ports").append(html("tr", {},
      html("td", { class: "note" }, role),
      html("td", { class: "long" }, model[key][index].name),
      html("td", {}, tensor.type),
      html("td", {}, shapeText(tensor)))));
  }
}

function showLayers() {
  const fusedText = (layer) => layer.fused.map((node) => node.operator).join(", ");
  const elements = (layer) => layer.outputs[0].shape.reduce((product, extent) => product * extent, 1);
  fillTable(byId("layers"), [
    { title: "Step", key: (layer) => layer.step, kind: "number" },
    { title: "Node", key: (layer) => layer.name, kind: "long" },
    operatorColumn,
    ...timeColumns(layers),
    { title: "Kernel", key: (layer) => layer.kernel },
    { title: "Output", key: elements, content: (layer) => shapeText(layer.outputs[0]) },
    { title: "Fused", key: fusedText, kind: "long note" },
  ], layers, "Time");
  for (const layer of layers) link(layer.row, layer);

  byId("filter").oninput = () => {
    const wanted = byId("filter").value.trim().toLowerCase();
    for (const layer of layers) {
      const texts = [layer.name, layer.operator, layer.kernel, ...layer.fused.flatMap(Object.values)];
      layer.row.hidden = !texts.some((text) => text.toLowerCase().includes(wanted));
    }
    const shown = total(layers.filter((layer) => !layer.row.hidden));
    byId("shown").textContent = `${counted(shown.count, "step")}, ${duration(shown.ms)}, ${percent(shown.share)} of the run`;
  };
  byId("filter").oninput();
}

showHeader();
showChecks();
showTime();
byId("roofline").append(drawRoofline(layers, machine, link));
byId("arena").append(drawArena(layers, findings.arena, plan.arena_bytes, link));
showPorts();
showLayers();
