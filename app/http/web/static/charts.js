// What all charts share: the page's colours, and a click that opens a result.

const CONFIG = { displaylogo: false, modeBarButtons: [["toImage", "resetScale2d"]] };
const CLEAR = "rgba(0,0,0,0)";
const MINUTE_MS = 60_000;
const LEGEND_ROW_PX = 30; // what the heights in charts.css allow for

export const data = JSON.parse(document.getElementById("chart-data").textContent);
export const colour = (name) => getComputedStyle(document.body).getPropertyValue(`--${name}`).trim();
export const axis = (options) => ({ gridcolor: colour("line"), zeroline: false, automargin: true, ticklabelstandoff: 4, ...options });
export const axisTitle = (text) => ({ text, font: { size: 12 }, standoff: 10 });

// Past the page's own colours, golden-ratio steps spread new ones from cyan to pink, at three levels of lightness.
export function seriesColour(index) {
  const own = colour("series").split(" ");
  if (index < own.length) return own[index];
  const hue = 175 + ((index * 0.618) % 1) * 160;
  return `hsl(${hue.toFixed()}, ${[45, 85][index % 2]}%, ${[66, 40, 53][index % 3]}%)`;
}

// Plotly knows no time zones, so it gets the reader's wall-clock time as if that were UTC. A day without a time stays.
export function wallClock(instant) {
  const date = new Date(instant);
  return instant.includes("T") ? new Date(date - date.getTimezoneOffset() * MINUTE_MS) : date;
}

// Ticks at 1, 2 and 5 where there is room, so that a short range has several labels and a long one is not crowded.
export function logTicks(values, most) {
  const [low, high] = [Math.min(...values), Math.max(...values)];
  const first = Math.floor(Math.log10(low));
  const decades = Array.from({ length: Math.ceil(Math.log10(high)) - first + 1 }, (_, index) => 10 ** (first + index));
  const within = (ticks) => ticks.filter((tick) => tick >= low / 1.2 && tick <= high * 1.2);
  const finer = [[1, 2, 5], [1, 3]].map((steps) => within(decades.flatMap((decade) => steps.map((step) => step * decade))));
  const sparse = decades.filter((_, index) => index % Math.ceil(within(decades).length / most) === 0);
  return { type: "log", tickvals: finer.find((ticks) => ticks.length <= most) ?? sparse };
}

// Each point has an `id`, its result's, and a `hover` that the server has escaped.
export function trace(points, x, y, style) {
  return {
    type: "scatter",
    mode: "markers",
    x: points.map(x),
    y: points.map(y),
    hovertext: points.map((point) => point.hover),
    hoverinfo: "text",
    customdata: points.map((point) => point.id),
    ...style,
  };
}

// A dashed line across a chart, at a limit.
export function limit(y, text, tone, place) {
  const label = { text, textposition: "start", yanchor: "bottom", font: { size: 11, color: colour(tone) }, ...place };
  return { type: "line", xref: "paper", x0: 0, x1: 1, y0: y, y1: y, label, line: { color: colour(tone), width: 1, dash: "dash" } };
}

// `figure` takes the chart's width, and gives traces and layout. It is called again when the width or the colours change.
export async function draw(id, figure, opens = "results") {
  const chart = document.getElementById(id);
  if (!chart) return null;
  let width;
  const paint = async () => {
    width = chart.clientWidth;
    const { traces, layout } = figure(width);
    await Plotly.react(chart, traces.filter((each) => each.x.length), { ...theme(), width, height: chart.clientHeight, ...layout }, CONFIG);
    await makeRoomForLegend(chart);
  };
  await paint();
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", paint);
  new ResizeObserver(() => chart.clientWidth !== width && paint()).observe(chart);
  chart.on("plotly_click", ({ points }) => points[0].customdata && location.assign(new URL(`../${opens}/${points[0].customdata}`, import.meta.url)));
  chart.dataset.ready = "true";
  return chart;
}

// A legend of several rows makes the chart taller, where it would squeeze the plot.
async function makeRoomForLegend(chart) {
  const legend = chart.querySelector(".legend")?.getBoundingClientRect().height ?? 0;
  chart.style.setProperty("--legend", `${Math.max(Math.round(legend) - LEGEND_ROW_PX, 0)}px`);
  if (chart.clientHeight !== chart.layout.height) await Plotly.relayout(chart, { height: chart.clientHeight });
}

function theme() {
  return {
    margin: { t: 24, r: 20, b: 36, l: 72 },
    uirevision: true, // A zoom outlasts a repaint.
    paper_bgcolor: CLEAR,
    plot_bgcolor: CLEAR,
    font: { color: colour("quiet"), family: getComputedStyle(document.body).fontFamily, size: 12 },
    hovermode: "closest",
    hoverlabel: { align: "left", bgcolor: colour("card"), bordercolor: colour("control"), font: { color: colour("text") } },
    legend: { orientation: "h", x: 0, y: 1.03, yanchor: "bottom", maxheight: 1000, tracegroupgap: 0, font: { size: 11 } },
    modebar: { bgcolor: CLEAR, color: colour("quiet"), activecolor: colour("text") },
    dragmode: matchMedia("(pointer: coarse)").matches ? false : "zoom", // A finger must scroll the page.
  };
}
