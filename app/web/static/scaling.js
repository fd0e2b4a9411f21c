// An op's latest timings, and their share of the device's ceiling, against the size of the problem.

import { axis, axisTitle, colour, data, draw, limit, logTicks, seriesColour, trace } from "./charts.js";

const SYMBOLS = { float32: "circle", float16: "square", bfloat16: "diamond", tf32: "cross", float64: "star" };
const DISTURBED = "triangle-up-open";

const symbolOf = (point) => (point.disturbed ? DISTURBED : Object.hasOwn(SYMBOLS, point.dtype) ? SYMBOLS[point.dtype] : "circle");
const everyPoint = data.groups.flatMap((group) => group.points);

// Colour tells backend and device, and shape tells dtype. Each gets entries in the legend.
function traces(key) {
  const groups = data.groups.map(({ name, points }, index) => {
    const known = points.filter((point) => point[key] !== null);
    const marker = { color: seriesColour(index), symbol: known.map(symbolOf), size: everyPoint.length > 400 ? 5 : 7, opacity: 0.8 };
    return trace(known, (point) => point.size, (point) => point[key], { name, legendgroup: name, marker, cliponaxis: false });
  });
  const used = new Set(groups.flatMap((group) => group.marker.symbol));
  if (used.size === 1 && !used.has(DISTURBED)) return groups;
  // A group's own entry would take the shape of its first point, and so claim a dtype.
  const entry = (name, symbol, color) => ({ name, legendgroup: name, mode: "markers", x: [null], y: [null], marker: { symbol, color } });
  const drawn = groups.filter((group) => group.x.length);
  const shapes = Object.entries({ ...SYMBOLS, disturbed: DISTURBED }).filter(([, symbol]) => used.has(symbol));
  return [
    ...drawn.map((group) => ({ ...group, showlegend: false })),
    ...drawn.map((group) => entry(group.name, "circle", group.marker.color)),
    ...shapes.map(([name, symbol]) => entry(name, symbol, colour("quiet"))),
  ];
}

// Logarithmic where the values span decades.
function axisOf(key, mostTicks, options) {
  const values = everyPoint.map((point) => point[key]);
  const wide = Math.max(...values) > 30 * Math.min(...values);
  return axis({ exponentformat: "SI", ...(wide ? logTicks(values, mostTicks) : { rangemode: "tozero", nticks: mostTicks }), ...options });
}

function figure(width, key, yaxis, shapes = []) {
  return {
    traces: traces(key),
    layout: {
      showlegend: true,
      xaxis: axisOf("size", Math.floor(width / 75), { tickangle: 0, title: axisTitle(data.measure) }),
      yaxis,
      shapes,
    },
  };
}

await draw("time", (width) => figure(width, "seconds", axisOf("seconds", 8, { tickformat: ".3~s", ticksuffix: "s", title: axisTitle("median time") })));
await draw("throughput", (width) => {
  const range = [0, 1.12 * Math.max(1, ...everyPoint.map((point) => point.share))];
  return figure(width, "share", axis({ tickformat: ".0%", range }), [limit(1, "measured peak", "quiet")]);
});
