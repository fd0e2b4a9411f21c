// An op's latest results against one parameter: a panel for each sweep, and in it a line for each backend.

import { axis, axisTitle, colour, data, draw, limit, logTicks, seriesColour } from "./charts.js";

const SYMBOLS = { float32: "circle", float16: "square", bfloat16: "diamond", tf32: "cross", float64: "star", disturbed: "triangle-up-open" };
const MOST_OWN_TICKS = 9;

const spelt = (size) => (size >= 2 ** 20 && size % 2 ** 20 === 0 ? `${size / 2 ** 20}M` : size >= 1024 && size % 1024 === 0 ? `${size / 1024}K` : String(size));
const symbolOf = (mark) => SYMBOLS[mark] ?? "circle";

// Colour tells the backend, and a symbol tells the dtype. Each gets entries in the legend.
function traces(lines) {
  const isCrowded = lines.flatMap((line) => line.x).length > 400;
  const drawn = lines
    .map(({ id, x, y, mark, hover }, index) => {
      const [name, color] = [data.names[index], seriesColour(index)];
      const marker = { color, symbol: mark.map(symbolOf), size: isCrowded ? 4 : 7, opacity: data.has_lines ? 1 : 0.8 };
      const mode = data.has_lines ? "lines+markers" : "markers";
      return { type: "scatter", mode, name, legendgroup: name, x, y, marker, line: { color, width: 1.8 }, customdata: id, hovertext: hover, hoverinfo: "text", cliponaxis: false };
    })
    .filter((line) => line.x.length);
  const used = new Set(drawn.flatMap((line) => line.marker.symbol));
  if (used.size === 1 && !used.has(SYMBOLS.disturbed)) return drawn;
  // A line's own entry would take the symbol of its first point, and so claim a dtype.
  const entry = (name, symbol, color) => ({ name, legendgroup: name, mode: "markers", x: [null], y: [null], marker: { symbol, color } });
  const explained = Object.entries(SYMBOLS).filter(([name, symbol]) => used.has(symbol) && (name === "disturbed" || !data.has_lines));
  return [
    ...drawn.map((line) => ({ ...line, showlegend: false })),
    ...drawn.map((line) => entry(line.name, "circle", line.marker.color)),
    ...explained.map(([name, symbol]) => entry(name, symbol, colour("quiet"))),
  ];
}

// Logarithmic where the values span more than this ratio.
function scaleOf(values, ratio, mostTicks) {
  const [low, high] = [Math.min(...values), Math.max(...values)];
  return low > 0 && high > ratio * low ? logTicks(values, mostTicks) : { rangemode: "tozero", nticks: mostTicks };
}

function figure(lines, width) {
  const [xs, ys] = ["x", "y"].map((key) => lines.flatMap((line) => line[key]));
  const [sizes, room] = [[...new Set(xs)], Math.floor(width / 75)];
  const ownTicks = data.has_lines && sizes.length <= MOST_OWN_TICKS ? { tickvals: sizes, ticktext: sizes.map(spelt) } : {};
  const [level, words] = data.limit ?? [];
  const vertical = data.limit ? { range: [0, 1.12 * Math.max(level, ...ys)] } : scaleOf(ys, 30, 8);
  return {
    traces: traces(lines),
    layout: {
      showlegend: true,
      xaxis: axis({ exponentformat: "SI", tickangle: ownTicks.tickvals ? "auto" : 0, title: axisTitle(data.titles.x), ...scaleOf(xs, data.has_lines ? 3 : 30, room), ...ownTicks }),
      yaxis: axis({ tickformat: ",.3~r", title: axisTitle(data.titles.y), ...vertical }),
      shapes: data.limit ? [limit(level, words, "quiet", { textposition: "end", yanchor: "top" })] : [],
    },
  };
}

for (const [index, lines] of data.panels.entries()) await draw(`sweep-${index}`, (width) => figure(lines, width));
