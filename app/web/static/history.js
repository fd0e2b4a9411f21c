// A series' chart: median time above, and each result's status below it on the same axis.

const SYMBOLS = { good: "circle", bad: "x", warn: "diamond", info: "circle-open", idle: "square-open" };
const HOUR_MS = 3_600_000;

const chart = document.getElementById("history");
const { unit, points } = JSON.parse(document.getElementById("history-data").textContent);
const colour = (name) => getComputedStyle(chart).getPropertyValue(`--${name}`).trim();

// Plotly knows no time zones, so it gets the reader's wall-clock time.
function wallClock(instant, shiftMs = 0) {
  const date = new Date(instant);
  return new Date(date - date.getTimezoneOffset() * 60_000 + shiftMs).toISOString().slice(0, -1);
}

function trace(chosen, y, style) {
  return {
    type: "scatter",
    mode: "markers",
    x: chosen.map((point) => wallClock(point.at)),
    y: chosen.map(y),
    hovertext: chosen.map((point) => point.hover),
    hoverinfo: "text",
    customdata: chosen.map((point) => point.run),
    cliponaxis: false,
    ...style,
  };
}

function traces() {
  const timed = points.filter((point) => point.time !== null);
  const time = (point) => point.time;
  return [
    trace(timed.filter((point) => !point.disturbed), time, {
      name: "median",
      mode: "lines+markers",
      line: { color: colour("accent"), width: 2 },
    }),
    trace(timed.filter((point) => point.disturbed), time, {
      name: "disturbed",
      marker: { color: colour("warn"), symbol: "triangle-up-open", size: 10, line: { width: 2 } },
    }),
    trace(points, (point) => point.word, {
      name: "status",
      yaxis: "y2",
      showlegend: false,
      marker: {
        color: points.map((point) => colour(point.tone)),
        symbol: points.map((point) => SYMBOLS[point.tone]),
        size: 9,
      },
    }),
  ];
}

function layout() {
  const axis = { gridcolor: colour("line"), zeroline: false, automargin: true };
  const timed = points.some((point) => point.time !== null);
  const statuses = new Set(points.map((point) => point.word)).size;
  const statusShare = timed ? Math.min(0.07 * statuses + 0.03, 0.4) : 1;
  // Left alone, Plotly spreads a lone point over two milliseconds.
  const range = points.length === 1 ? [-HOUR_MS, HOUR_MS].map((shift) => wallClock(points[0].at, shift)) : undefined;
  return {
    height: timed ? 400 : 110 + 30 * statuses,
    margin: { t: 36, r: 24, b: 48, l: 72 },
    paper_bgcolor: "rgba(0,0,0,0)",
    plot_bgcolor: "rgba(0,0,0,0)",
    font: { color: colour("quiet"), family: getComputedStyle(chart).fontFamily },
    hoverlabel: { align: "left" },
    showlegend: points.some((point) => point.disturbed),
    legend: { orientation: "h", x: 0, y: 1, yanchor: "bottom" },
    xaxis: { ...axis, type: "date", anchor: "y2", range },
    yaxis: {
      ...axis,
      visible: timed,
      domain: timed ? [statusShare + 0.08, 1] : [0, 1],
      rangemode: "tozero",
      title: { text: `median time (${unit})` },
    },
    yaxis2: { ...axis, type: "category", domain: [0, statusShare], range: [-0.5, statuses - 0.5], fixedrange: true },
  };
}

function draw() {
  const config = { responsive: true, displaylogo: false, modeBarButtons: [["toImage", "resetScale2d"]] };
  return Plotly.react(chart, traces(), layout(), config);
}

await draw();
chart.on("plotly_click", (event) => location.assign(`/runs/${event.points[0].customdata}`));
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", draw);
