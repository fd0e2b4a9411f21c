// A series over time: timings above, and lanes of statuses and changes below on the same axis. Then its errors.

import { axis, axisTitle, colour, data, draw, limit, logTicks, seriesColour, trace, wallClock } from "./charts.js";

const SYMBOLS = { good: "circle", bad: "x", warn: "diamond", info: "circle-open", idle: "square-open" };
const METHOD_SYMBOLS = ["circle", "square", "diamond", "cross"];
const DASHES = ["dash", "dot", "dashdot"];
const CHANGE_LANE = "changed";
const OUTPUT_LANE = "output";
const MOST_RULES = 12;
const HOUR_MS = 3_600_000;
const LABEL = { rows: 3, height: 20, letter: 6.5 }; // in pixels, but for the rows

const { name, axis: valueTitle, points, band, flags, marks, outputs, overlays } = data;
const isTimed = (point) => point.time !== null;
const spelt = (date) => date.toISOString().slice(0, -1);
const placed = (instant) => spelt(wallClock(instant));
const at = (point) => placed(point.at);
const time = (point) => point.time;
const dot = points.length > 150 ? 3 : 6;

const ends = [points, ...overlays.map((overlay) => overlay.points)].flatMap((some) => [some[0], some.at(-1)]).filter(Boolean);
const [first, last] = [Math.min, Math.max].map((extreme) => extreme(...ends.map((point) => wallClock(point.at))));

// The same for both charts, so that they line up.
function dateAxis(width, options) {
  const room = (last - first) * 0.02 || (ends[0].at.includes("T") ? HOUR_MS : 48 * HOUR_MS);
  const range = [first - room, last + room].map((end) => spelt(new Date(end)));
  return axis({ type: "date", range, nticks: Math.max(4, Math.floor(width / 110)), tickangle: 0, ...options });
}

function statusMarker(some, size) {
  return {
    color: some.map((point) => colour(point.tone)),
    symbol: some.map((point) => SYMBOLS[point.tone]),
    size: some.map((point) => (point.tone === "good" ? size : 9)),
    line: { width: some.map((point) => (SYMBOLS[point.tone].endsWith("open") ? 1.5 : 0)) },
    opacity: 1,
  };
}

function bandTrace() {
  const corners = band.flatMap(({ from, to, low, high }) => [[from, low], [to, low], [to, high], [from, high], [from, low], null]);
  return {
    name: "noise band",
    mode: "none",
    fill: "toself",
    fillcolor: `${colour("accent")}26`,
    hoverinfo: "skip",
    x: corners.map((corner) => corner && placed(corner[0])),
    y: corners.map((corner) => corner && corner[1]),
  };
}

function timeTraces(label, some, color, dash) {
  const timed = some.filter(isTimed);
  const usable = timed.filter((point) => !point.disturbed);
  // Timings of different methods are not comparable, so no line joins them.
  const methods = [...new Set(usable.map((point) => point.method))];
  return [
    ...methods.map((method, index) =>
      trace(usable.filter((point) => point.method === method), at, time, {
        name: methods.length > 1 ? `${label}, ${method || "method not recorded"}` : label,
        mode: "lines+markers",
        line: { color, dash, width: 1.5 },
        marker: { size: dot, symbol: METHOD_SYMBOLS[index % METHOD_SYMBOLS.length] },
      }),
    ),
    trace(timed.filter((point) => point.disturbed), at, time, {
      name: dash ? `${label}, disturbed or excluded` : "disturbed or excluded",
      marker: { color: dash ? color : colour("warn"), symbol: "triangle-up-open", size: 10, line: { width: 2 } },
    }),
  ];
}

function outputTrace(word) {
  const some = outputs.filter((mark) => mark.word === word);
  const { tone } = some[0];
  return trace(some, at, () => OUTPUT_LANE, { name: word, yaxis: "y2", marker: { symbol: tone === "warn" ? "bowtie" : "hexagram", color: colour(tone), size: 11 } });
}

// Each overlay that went wrong has a lane of its own, in its colour, so that no mark hides another.
function failureLanes() {
  return overlays.flatMap(({ name, points }, index) => {
    const wrong = points.filter((point) => point.wrong);
    if (!wrong.length) return [];
    const [key, color] = [`overlay ${index}`, seriesColour(index + 1)];
    const hovertext = wrong.map((point) => `${name}<br>${point.hover}`);
    const drawn = trace(wrong, at, () => key, { name: `${name} failed`, yaxis: "y2", hovertext, marker: { symbol: "x", color, size: 9 } });
    return [{ key, label: `<span style="color:${color}">failed</span>`, drawn }];
  });
}

function rule(instant, line) {
  return { type: "line", layer: "between", yref: "paper", x0: placed(instant), x1: placed(instant), y0: 0, y1: 1, line };
}

// Newest first, each in the top row that has room. One that fits nowhere is still in the list below the chart.
function flagLabels(width) {
  const taken = Array.from({ length: LABEL.rows }, () => []);
  return flags.toSorted((a, b) => wallClock(b.at) - wallClock(a.at)).flatMap(({ at: instant, text }) => {
    const [x, length] = [((wallClock(instant) - first) / (last - first || 1)) * (width - 100), text.length * LABEL.letter + 10];
    const [from, to] = x > length ? [x - length, x] : [x, x + length];
    const row = taken.findIndex((spans) => spans.every((span) => span.to < from || span.from > to));
    if (row < 0) return [];
    taken[row].push({ from, to });
    const place = { x: placed(instant), xanchor: x > length ? "right" : "left", yref: "paper", y: 1, yanchor: "top", yshift: -row * LABEL.height };
    return [{ text, ...place, showarrow: false, borderpad: 3, font: { color: colour("text") } }];
  });
}

function history(width) {
  const timings = [points, ...overlays.map((overlay) => overlay.points)].flat().filter(isTimed).map(time);
  const failures = failureLanes();
  const ownLanes = [...(marks.length ? [CHANGE_LANE] : []), ...(outputs.length ? [OUTPUT_LANE] : []), ...new Set(points.map((point) => point.word))];
  const lanes = [...failures.map((lane) => lane.key), ...ownLanes];
  const laneShare = timings.length ? Math.min(0.075 * lanes.length, 0.4) : 1;
  const notable = marks.filter((mark) => !mark.routine);
  const farApart = overlays.length && Math.max(...timings) > 20 * Math.min(...timings);
  const top = Math.max(...timings, 1e-9);
  const inLane = { yaxis: "y2", showlegend: false };
  return {
    traces: [
      bandTrace(),
      ...timeTraces(name, points, seriesColour(0)),
      ...overlays.flatMap((other, index) => timeTraces(other.name, other.points, seriesColour(index + 1), DASHES[index % 3])),
      trace(points, at, (point) => point.word, { ...inLane, name: "status", marker: statusMarker(points, dot) }),
      ...failures.map((lane) => lane.drawn),
      ...[...new Set(outputs.map((mark) => mark.word))].map(outputTrace),
      trace(marks, at, () => CHANGE_LANE, {
        ...inLane,
        name: "changes",
        marker: { symbol: "diamond-tall", color: marks.map((mark) => colour(mark.routine ? "control" : "text")), size: marks.map((mark) => (mark.routine ? 6 : 11)), line: { width: 0 }, opacity: 1 },
      }),
    ],
    layout: {
      showlegend: timings.length + outputs.length + failures.length > 0,
      xaxis: dateAxis(width, { anchor: "y2" }),
      yaxis: axis({
        visible: timings.length > 0,
        domain: [timings.length ? laneShare + 0.07 : 0, 1],
        title: axisTitle(valueTitle),
        ...(farApart ? logTicks(timings.filter(Boolean), 6) : { range: [-0.03 * top, 1.18 * top] }),
      }),
      yaxis2: axis({
        type: "category",
        categoryarray: lanes,
        tickvals: lanes,
        ticktext: [...failures.map((lane) => lane.label), ...ownLanes],
        domain: [0, laneShare],
        range: [-0.5, lanes.length - 0.5],
        fixedrange: true,
      }),
      annotations: flagLabels(width),
      shapes: [
        ...(notable.length <= MOST_RULES ? notable : []).map((mark) => rule(mark.at, { color: colour("quiet"), width: 1, dash: "dot" })),
        ...flags.map((flag) => rule(flag.at, { color: colour("warn"), width: 1.5 })),
      ],
    },
  };
}

function errors(width) {
  const judged = points.filter((point) => point.error !== null);
  // A wrong result can be a million times over its bound, and would flatten the rest.
  const top = Math.min(Math.max(1, ...judged.map((point) => point.error)), 2);
  return {
    traces: [trace(judged, at, (point) => Math.min(point.error, top), { name: "error", marker: statusMarker(judged, dot) })],
    layout: {
      showlegend: false,
      xaxis: dateAxis(width),
      yaxis: axis({ range: [-0.08 * top, 1.2 * top], fixedrange: true, tickvals: [0, 0.5, 1, 2], ticktext: ["0%", "50%", "100%", "≥ 200%"] }),
      shapes: [limit(1, "error bound", "bad")],
    },
  };
}

const [upper, lower] = [await draw("history", history), await draw("errors", errors)];
if (lower) upper.on("plotly_relayout", () => Plotly.relayout(lower, { "xaxis.range": [...upper.layout.xaxis.range] }));
