// An op's latest timings, and their share of the device's ceiling, against the size of the problem.

import { axis, axisTitle, colour, data, draw, limit, seriesColour, trace } from "./charts.js";

const SYMBOLS = { float32: "circle", float16: "square", bfloat16: "diamond", tf32: "cross", float64: "star" };
const DISTURBED = "triangle-up-open";

const symbolOf = (point) => (point.disturbed ? DISTURBED : Object.hasOwn(SYMBOLS, point.dtype) ? SYMBOLS[point.dtype] : "circle");
const everyPoint = data.groups.flatMap((group) => group.points);

// Colour tells backend and device, and shape tells dtype. Each gets entries in the legend.
function traces(key) {
  const groups = data.groups.map(({ name, points }, index) => {
    const known = points.filter((point) => point[key] !== null);
    const marker = { color: seriesColour(index), symbol: known.map(symbolOf), size: everyPoint.length > 400 ? 5 : 7, opacity: 0.8 };
    return trace(known, (point) => point.size, (point) => point[key], { name, marker, cliponaxis: false });
  });
  const used = new Set(everyPoint.map(symbolOf));
  const shapes = Object.entries({ ...SYMBOLS, disturbed: DISTURBED }).filter(([, symbol]) => used.has(symbol));
  const keys = shapes.map(([name, symbol]) => ({ name, mode: "markers", x: [null], y: [null], marker: { symbol, color: colour("quiet") } }));
  return used.size > 1 || used.has(DISTURBED) ? [...groups, ...keys] : groups;
}

// Logarithmic where the values span decades.
function axisOf(key, options) {
  const values = everyPoint.map((point) => point[key]);
  const wide = Math.max(...values) > 30 * Math.min(...values);
  return axis({ exponentformat: "SI", ...(wide ? { type: "log", dtick: 1 } : { rangemode: "tozero" }), ...options });
}

function figure(key, yaxis, shapes = []) {
  return {
    traces: traces(key),
    layout: {
      showlegend: true,
      legend: { orientation: "h", x: 0, y: -0.2, yanchor: "top", font: { size: 11 } },
      xaxis: axisOf("size", { title: axisTitle(data.measure) }),
      yaxis,
      shapes,
    },
  };
}

await draw("time", () => figure("seconds", axisOf("seconds", { tickformat: ".3~s", ticksuffix: "s", title: axisTitle("median time") })));
await draw("throughput", () => {
  const range = [0, 1.12 * Math.max(1, ...everyPoint.map((point) => point.share))];
  return figure("share", axis({ tickformat: ".0%", range }), [limit(1, "the ceiling", "quiet")]);
});
