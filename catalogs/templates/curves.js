// One object's light curve, its folds and its periodogram.

const BAND_COLOURS = new Map(Object.entries({
  u: "#7a4fd1", g: "#1d9a6c", r: "#e2483d", i: "#d9930d", z: "#8c5a3c", y: "#555b6e",
}));
const DRAG_PIXELS = 5;

// An upper limit has no error.
function epochsOf(curve) {
  return Array.from(curve.time, (time, index) => ({
    time,
    value: curve.level + curve.offset[index],
    error: curve.error[index],
    isLimit: Number.isNaN(curve.error[index]),
    colour: bandColour(curve, curve.band[index]),
  }));
}

function bandColour({ bands }, code) {
  if (bands.every((name) => BAND_COLOURS.has(name))) return BAND_COLOURS.get(bands[code]);
  return PALETTE[code % PALETTE.length];
}

function paintEpochs(area, xAxis, unit, epochs) {
  const detections = epochs.filter(({ isLimit }) => !isLimit);
  // Limits far below a bright star would squash its curve.
  const framed = detections.length > epochs.length * 0.9 ? detections : epochs;
  const range = extent(framed.map(({ value }) => value), { padding: 0.1 });
  const yAxis = unit === "mag"
    ? { range: range.reverse(), label: "Magnitude" }
    : { range, label: unit ? `Flux (${unit})` : "Value" };
  const plot = new Plot(...area, xAxis, yAxis);
  for (const { time, value, error, isLimit, colour } of epochs) {
    if (isLimit) plot.upperLimit(time, value, colour);
    else plot.line([[time, value - error], [time, value + error]], colour, 0.3);
  }
  const radius = markRadius(detections.length);
  for (const { time, value, colour } of detections) plot.point(time, value, colour, radius, 0.85);
  return plot;
}

function figure(caption, canvas) {
  return element("figure", {}, element("figcaption", {}, caption), canvas);
}

function curveFigure({ curve, time_system: system }, epochs) {
  const fullRange = extent(curve.time, { padding: 0.02 });
  const label = system && system !== "unknown" ? `MJD (${system})` : "Time";
  let range = fullRange, plot, dragStart;
  const canvas = canvasOf("Light curve", (...area) => {
    const inView = epochs.filter(({ time }) => time >= range[0] && time <= range[1]);
    plot = paintEpochs(area, { range, label }, curve.unit, inView);
  });
  canvas.onpointerdown = (event) => {
    dragStart = event.offsetX;
    canvas.setPointerCapture(event.pointerId);
  };
  canvas.onpointerup = ({ offsetX }) => {
    const ends = [dragStart, offsetX].map(plot.x.invert).sort((a, b) => a - b);
    range = Math.abs(offsetX - dragStart) > DRAG_PIXELS ? ends : fullRange;
    repaint(canvas);
  };
  const legend = curve.bands.map(
    (name, code) => name && element("span", {}, dot(bandColour(curve, code)), name),
  );
  const notes = [
    epochs.some(({ isLimit }) => isLimit) && "▽ upper limit",
    epochs.length < curve.n_epochs && `${whole(epochs.length)} of ${whole(curve.n_epochs)} drawn`,
    "drag to zoom, click to reset",
  ].filter(isGiven).map(muted);
  return figure([element("b", {}, "Light curve"), ...legend, ...notes], canvas);
}

function foldFigure({ curve, epoch }, epochs, name, period, note) {
  const origin = epoch ?? curve.time[0];
  const folded = epochs.filter(({ isLimit }) => !isLimit).flatMap((one) => {
    const cycles = (one.time - origin) / period;
    const phase = cycles - Math.floor(cycles);
    return [phase, phase < 0.5 ? phase + 1 : phase - 1].map((time) => ({ ...one, time }));
  }).filter(({ time }) => Math.abs(time - 0.5) <= 0.75);
  const xAxis = { range: [-0.25, 1.25], label: "Phase" };
  const title = `${name} = ${rounded(period, 6)} d`;
  return figure(
    [element("b", {}, title), note],
    canvasOf(`Fold at ${title}`, (...area) => paintEpochs(area, xAxis, curve.unit, folded)),
  );
}

function highestPeak(peaks) {
  return peaks.reduce((best, peak) => (peak[1] > best[1] ? peak : best))[0];
}

function periodogramFigure(peaks, period, refold) {
  let plot;
  const canvas = canvasOf("Periodogram", (...area) => {
    const periods = [period, ...peaks.map((peak) => peak[0])];
    const top = 1.08 * Math.max(...peaks.map((peak) => peak[1])) || 1;
    plot = new Plot(
      ...area,
      { range: extent(periods, { log: true, padding: 0.02 }), label: "Period (days)", log: true },
      { range: [0, top], label: "Power" },
    );
    plot.line([[period, 0], [period, top]], PALETTE[1]);
    plot.line(peaks, "#2b3a67", 0.85);
  });
  canvas.style.cursor = "pointer";
  canvas.onclick = ({ offsetX }) => {
    const near = peaks.filter(([at]) => Math.abs(plot.x(at) - offsetX) <= DRAG_PIXELS);
    if (near.length) refold(highestPeak(near));
  };
  return figure([element("b", {}, "Periodogram"), "click to refold"], canvas);
}

function showCurves(object, chosenPeriod = null) {
  const { curve } = object;
  if (!curve?.time.length) return byId("panels").replaceChildren(muted("No light curve to draw."));
  const epochs = epochsOf(curve);
  const peaks = Array.from(curve.frequency, (frequency, at) => [1 / frequency, curve.power[at]]);
  const period = chosenPeriod ?? object.period ?? (peaks.length ? highestPeak(peaks) : null);
  const note = chosenPeriod ? "your choice" : object.period ? "" : "not adopted";
  const figures = [
    curveFigure(object, epochs),
    period > 0 && foldFigure(object, epochs, "P", period, note),
    period > 0 && foldFigure(object, epochs, "2P", 2 * period, ""),
    peaks.length > 0 && periodogramFigure(peaks, period, (peak) => showCurves(object, peak)),
  ];
  byId("panels").replaceChildren(...figures.filter(isGiven));
}
