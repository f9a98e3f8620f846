// The pictures. Each takes link(element, layer, lines), which ties a mark to its layer and its tip.

function linearScale(low, high, from, to) {
  const scale = (value) => from + ((value - low) / (high - low || 1)) * (to - from);
  const rough = (high - low || 1) / 5;
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 5, 10].find((factor) => factor * power >= rough);
  scale.ticks = [];
  for (let i = Math.ceil(low / step); i * step <= high; ++i) scale.ticks.push(i * step);
  return scale;
}

function logScale(low, high, from, to) {
  const inner = linearScale(Math.log10(low), Math.log10(high), from, to);
  const scale = (value) => inner(Math.log10(value));
  scale.ticks = [];
  for (let power = Math.ceil(Math.log10(low)); 10 ** power <= high; ++power) scale.ticks.push(10 ** power);
  return scale;
}

const PLOT = { width: 580, left: 56, right: 572, top: 10 };

/** A picture with a grid and labelled axes. `bottom` is where its vertical scale starts. */
function plot(bottom, x, y, { xText, yText, xTitle, yTitle = "" }) {
  const middle = (PLOT.top + bottom) / 2;
  return svg("svg", { viewBox: `0 0 ${PLOT.width} ${bottom + 34}` },
    y.ticks.flatMap((tick) => [
      svg("line", { class: "grid", x1: PLOT.left, x2: PLOT.right, y1: y(tick), y2: y(tick) }),
      svg("text", { x: PLOT.left - 8, y: y(tick) + 4, "text-anchor": "end" }, withoutZeros(yText(tick))),
    ]),
    x.ticks.map((tick) => svg("text", { x: x(tick), y: bottom + 16, "text-anchor": "middle" }, xText(tick))),
    svg("text", { x: PLOT.right, y: bottom + 32, "text-anchor": "end" }, xTitle),
    svg("text", { transform: `translate(10 ${middle}) rotate(-90)`, "text-anchor": "middle" }, yTitle));
}

const curve = (points, kind = "") => svg("polyline", { class: `curve ${kind}`, points: points.join(" ") });
const wholeNumber = (tick) => (Number.isInteger(tick) ? String(tick) : "");
const plainNumber = (tick) => String(Number(tick.toPrecision(3)));

function drawTimeline(layers, width, link) {
  const [height, letterWidth] = [48, 6.6];
  const x = linearScale(0, sum(layers, (layer) => layer.ms), 0, width);
  const picture = svg("svg", { viewBox: `0 0 ${width} ${height + 20}` },
    x.ticks.map((tick) =>
      svg("text", { x: x(tick), y: height + 16, "text-anchor": tick ? "middle" : "start" }, withoutZeros(duration(tick)))));
  let left = 0;
  for (const layer of layers) {
    const span = x(layer.ms);
    const kind = span > 3 ? "mark parted" : "mark";
    picture.append(link(svg("rect", { class: kind, style: paint(layer.family), x: left, width: span, height }), layer));
    const room = Math.floor((span - 10) / letterWidth);
    if (room >= 7) {
      const name = layer.name.length > room ? `\u2026${layer.name.slice(1 - room)}` : layer.name;
      picture.append(
        svg("text", { class: "inside", x: left + 6, y: 20 }, name),
        svg("text", { class: "inside", x: left + 6, y: 36 }, duration(layer.ms)));
    }
    left += span;
  }
  return picture;
}

function drawRoofline(layers, machine, link) {
  const dots = layers.filter((layer) => layer.gflops > 0).sort((a, b) => b.ms - a.ms);
  if (dots.length === 0) return html("p", {}, "No layer does arithmetic that is counted.");
  const peak = machine.peak_gflops;
  const roofs = peak ? [["cache", machine.cache_gb_per_second, "faint"], ["memory", machine.memory_gb_per_second, ""]] : [];
  const bottom = 300;
  const left = Math.min(smallest(dots, (dot) => dot.intensity) / 1.6, 0.1);
  const right = Math.max(largest(dots, (dot) => dot.intensity) * 1.6, 100);
  const floor = Math.min(smallest(dots, (dot) => dot.gflops) / 1.6, 1);
  const x = logScale(left, right, PLOT.left, PLOT.right);
  const y = logScale(floor, Math.max(largest(dots, (dot) => dot.gflops), peak ?? 0) * 1.8, bottom, PLOT.top);
  const picture = plot(bottom, x, y,
    { xText: plainNumber, yText: plainNumber, xTitle: "operations per byte", yTitle: "GFLOP/s" });

  for (const dot of dots) {
    const radius = 2 + 11 * Math.sqrt(dot.ms / dots[0].ms) * Math.min(1, 4 * Math.sqrt(dots[0].share));
    picture.append(link(svg("circle",
      { class: "mark dot", style: paint(dot.family), cx: x(dot.intensity), cy: y(dot.gflops), r: radius }), dot));
  }
  for (const [name, bandwidth, kind] of roofs) {
    const start = Math.max(left, floor / bandwidth);
    const [from, ridge] = [[x(start), y(start * bandwidth)], [x(Math.min(peak / bandwidth, right)), y(peak)]];
    const slope = (Math.atan2(ridge[1] - from[1], ridge[0] - from[0]) * 180) / Math.PI;
    picture.append(
      curve([from, ridge, [PLOT.right, y(peak)]], kind),
      svg("text", { class: "haloed", transform: `translate(${from}) rotate(${slope})`, x: 8, y: -5 }, `${name} ${bandwidth.toFixed(0)} GB/s`));
  }
  if (peak) picture.append(svg("text", { class: "haloed", x: PLOT.left + 4, y: y(peak) - 5 }, `peak ${peak.toFixed(0)} GFLOP/s`));
  return picture;
}

function drawArena(layers, arena, arenaBytes, link) {
  if (arena.blocks.length === 0) return html("p", {}, "The plan needs no working memory.");
  const bottom = 300;
  const x = linearScale(0, layers.length, PLOT.left, PLOT.right);
  const y = linearScale(0, arenaBytes, bottom, PLOT.top);
  const picture = plot(bottom, x, y, { xText: wholeNumber, yText: (tick) => withPrefix(tick, "B"), xTitle: "step" });
  for (const block of arena.blocks) {
    const layer = layers[block.first_step];
    const width = x(block.last_step + 1) - x(block.first_step);
    const height = Math.max(bottom - y(block.bytes), 0.5);
    const mark = svg("rect", {
      class: `mark ${block.scratch ? "scratch" : "block"} ${Math.min(width, height) > 3 ? "parted" : ""}`,
      style: paint(layer.family),
      x: x(block.first_step), y: y(block.offset) - height, width, height,
    });
    picture.append(link(mark, layer, [
      block.scratch ? `Scratch memory of ${block.name}` : block.name,
      `${withPrefix(block.bytes, "B")}, steps ${block.first_step} to ${block.last_step}`,
    ]));
  }
  // With many steps, the line follows the most that each few of them use, or it would hide the rest.
  const stride = Math.ceil(layers.length / 120);
  const outline = [];
  for (let step = 0; step < layers.length; step += stride) {
    const level = y(Math.max(...arena.bytes_in_use.slice(step, step + stride)));
    outline.push([x(step), level], [x(Math.min(step + stride, layers.length)), level]);
  }
  picture.append(curve(outline));
  return picture;
}

function drawRuns(latency) {
  const bottom = 96;
  const x = linearScale(1, latency.runs.length, PLOT.left, PLOT.right);
  const y = linearScale(0, latency.max, bottom, PLOT.top);
  const picture = plot(bottom, x, y, { xText: wholeNumber, yText: duration, xTitle: "run" });
  picture.append(
    curve([[PLOT.left, y(latency.p50)], [PLOT.right, y(latency.p50)]], "faint"),
    curve(latency.runs.map((ms, run) => [x(run + 1).toFixed(1), y(ms).toFixed(1)])));
  return picture;
}
