// One scene's chart, such as its histogram with the fits. scene_details.py says how the data are written.

/** From the steps between points on the grid to pixels, with NaN for a gap. */
function pixelsOf(steps, grid, toPixel) {
  let onGrid = 0;
  return steps.map((step) => (step === null ? NaN : toPixel((onGrid += step) / grid)));
}

function drawTrace(axes, trace, grid) {
  const xs = pixelsOf(trace.x, grid, axes.across);
  const ys = pixelsOf(trace.y, grid, axes.up);
  // A step runs level from its own bound to the next.
  const points = ys.flatMap((y, at) =>
    trace.style === "steps"
      ? [
          [xs[at], y],
          [xs[at + 1], y],
        ]
      : [[xs[at], y]],
  );
  const { pen } = axes;
  Object.assign(pen, { strokeStyle: trace.colour, fillStyle: trace.colour, lineWidth: 1.6, lineJoin: "round" });
  if (trace.style === "points") {
    for (const [x, y] of points) axes.dot(x, y, 2.5);
    return;
  }
  pen.beginPath();
  let afterGap = true;
  for (const [x, y] of points) {
    if (afterGap) pen.moveTo(x, y);
    else pen.lineTo(x, y);
    afterGap = !Number.isFinite(x + y);
  }
  pen.stroke();
}

/** Makes a figure that draws itself once it has a size, and again whenever that changes. */
function chartFigure(chart) {
  const ariaLabel = `${chart.title}: ${chart.y.label} against ${chart.x.label}`;
  const canvas = element("canvas", { role: "img", ariaLabel });
  new ResizeObserver(() => {
    if (!canvas.clientWidth) return;
    const axes = new Axes(canvas, chart.x, chart.y);
    for (const trace of chart.traces) drawTrace(axes, trace, chart.grid);
  }).observe(canvas);
  const named = new Map(chart.traces.filter((trace) => trace.name).map((trace) => [trace.name, trace.colour]));
  const keys = [...named].map(([name, colour]) => element("span", {}, swatch(colour), name));
  const legend = element("div", { className: "legend" }, ...keys);
  return element("figure", { className: "chart" }, element("figcaption", {}, chart.title), canvas, legend);
}
