// A model's op time: a bar for each run, stacked by op. The table beside it is the legend.

import { axis, axisTitle, colour, data, draw, seriesColour, wallClock } from "./charts.js";

const FEWEST_PLACES = 4; // so that a first run is a bar, and not a wall

const { unit, runs, layers } = data;
const day = new Intl.DateTimeFormat(undefined, { month: "short", day: "numeric", timeZone: "UTC" });
const places = runs.map((_, index) => index);

for (const [index, swatch] of document.querySelectorAll(".swatch").entries()) {
  const paint = () => (swatch.style.background = seriesColour(index));
  paint();
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", paint);
}

function figure(width) {
  const room = Math.floor(width / 80);
  const labelled = places.filter((place) => (runs.length - 1 - place) % Math.ceil(Math.max(runs.length, FEWEST_PLACES) / room) === 0);
  const pattern = { shape: runs.map((run) => (run.borrows ? "/" : "")), fillmode: "overlay", fgcolor: colour("card") };
  return {
    traces: layers.map(({ name, times, hovers }, index) => ({
      type: "bar",
      name,
      x: places,
      y: times,
      hovertext: hovers,
      hoverinfo: "text",
      customdata: runs.map((run) => run.id),
      marker: { color: seriesColour(index), pattern },
    })),
    layout: {
      barmode: "stack",
      showlegend: false,
      margin: { t: 24, r: 16, b: 36, l: 56 },
      xaxis: axis({
        range: [-0.6, Math.max(runs.length, FEWEST_PLACES) - 0.4],
        tickvals: labelled,
        ticktext: labelled.map((place) => `${day.format(wallClock(runs[place].at))}<br>run ${runs[place].id}`),
        tickangle: 0,
        showgrid: false,
      }),
      yaxis: axis({ title: axisTitle(`op time per step (${unit})`) }),
    },
  };
}

await draw("op-time", figure, "runs");
