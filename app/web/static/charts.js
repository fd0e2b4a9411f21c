// What all charts share: the page's colours, and a click that opens a result.

const CONFIG = { responsive: true, displaylogo: false, modeBarButtons: [["toImage", "resetScale2d"]] };
const CLEAR = "rgba(0,0,0,0)";

export const data = JSON.parse(document.getElementById("chart-data").textContent);
export const colour = (name) => getComputedStyle(document.body).getPropertyValue(`--${name}`).trim();
export const seriesColour = (index) => colour("series").split(" ").at(index % 8);
export const axis = (options) => ({ gridcolor: colour("line"), zeroline: false, automargin: true, ticklabelstandoff: 4, ...options });
export const axisTitle = (text) => ({ text, font: { size: 12 }, standoff: 10 });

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
export function limit(y, text, tone) {
  const label = { text, textposition: "start", yanchor: "bottom", font: { size: 11, color: colour(tone) } };
  return { type: "line", xref: "paper", x0: 0, x1: 1, y0: y, y1: y, label, line: { color: colour(tone), width: 1, dash: "dash" } };
}

// `figure` gives traces and layout. It is called again when the colour scheme changes.
export async function draw(id, figure, opens = "results") {
  const chart = document.getElementById(id);
  if (!chart) return null;
  const paint = () => {
    const { traces, layout } = figure();
    return Plotly.react(chart, traces.filter((each) => each.x.length), { ...theme(), ...layout }, CONFIG);
  };
  await paint();
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", paint);
  chart.on("plotly_click", ({ points }) => points[0].customdata && location.assign(new URL(`../${opens}/${points[0].customdata}`, import.meta.url)));
  chart.dataset.ready = "true";
  return chart;
}

function theme() {
  return {
    margin: { t: 24, r: 20, b: 36, l: 72 },
    paper_bgcolor: CLEAR,
    plot_bgcolor: CLEAR,
    font: { color: colour("quiet"), family: getComputedStyle(document.body).fontFamily, size: 12 },
    hovermode: "closest",
    hoverlabel: { align: "left", bgcolor: colour("card"), bordercolor: colour("control"), font: { color: colour("text") } },
    legend: { orientation: "h", x: 0, y: 1.03, yanchor: "bottom" },
    modebar: { bgcolor: CLEAR, color: colour("quiet"), activecolor: colour("text") },
    dragmode: matchMedia("(pointer: coarse)").matches ? false : "zoom", // A finger must scroll the page.
  };
}
