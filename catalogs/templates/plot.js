// Axes and marks on a canvas.

const MARGIN = { left: 38, right: 8, top: 6, bottom: 32 };
const painters = new WeakMap();
const resizes = new ResizeObserver((entries) => entries.forEach(({ target }) => repaint(target)));

// A canvas that calls paint(context, width, height) whenever its size changes.
function canvasOf(description, paint) {
  const canvas = element("canvas", { role: "img", "aria-label": description });
  painters.set(canvas, paint);
  resizes.observe(canvas);
  return canvas;
}

function repaint(canvas) {
  if (!canvas.isConnected) return resizes.unobserve(canvas);
  const { clientWidth: width, clientHeight: height } = canvas;
  canvas.width = width * devicePixelRatio;
  canvas.height = height * devicePixelRatio;
  const context = canvas.getContext("2d");
  context.scale(devicePixelRatio, devicePixelRatio);
  context.font = `10.5px ${getComputedStyle(canvas).fontFamily}`;
  painters.get(canvas)(context, width, height);
}

// The range of the finite values, padded; in the logarithm if asked.
function extent(values, { log = false, padding = 0.05 } = {}) {
  const usable = Array.from(values, (value) => (log ? Math.log10(value) : value))
    .filter(Number.isFinite);
  const [low, high] = usable.length ? [Math.min(...usable), Math.max(...usable)] : [0, 1];
  const margin = (high - low) * padding || Math.abs(low) * 0.01 || 0.5;
  return [low - margin, high + margin].map((end) => (log ? 10 ** end : end));
}

function linearTicks(low, high, wanted) {
  const rough = (high - low) / wanted;
  const decade = 10 ** Math.floor(Math.log10(rough));
  const step = decade * [1, 2, 5, 10].find((factor) => factor * decade >= rough * 0.8);
  const first = Math.ceil(low / step);
  const length = Math.floor(high / step) - first + 1;
  return Array.from({ length }, (_, index) => (first + index) * step);
}

function ticksOf({ range, log }, wanted) {
  const [low, high] = [Math.min(...range), Math.max(...range)];
  const decades = Math.log10(high / low);
  if (!log || decades < 1) return linearTicks(low, high, wanted);
  const factors = decades < wanted / 2.5 ? [1, 2, 5] : [1];
  const stride = Math.ceil(decades / wanted / 1.7);
  const ticks = [];
  for (let power = Math.floor(Math.log10(low)); 10 ** power <= high; power += stride) {
    ticks.push(...factors.map((factor) => factor * 10 ** power));
  }
  return ticks.filter((tick) => tick >= low && tick <= high);
}

function tickText(value) {
  const tidy = Number(value.toPrecision(11));
  const isPlain = tidy === 0 || (Math.abs(tidy) >= 1e-4 && Math.abs(tidy) < 1e7);
  return isPlain ? String(tidy) : tidy.toExponential();
}

// Maps values to pixels, and back with `invert`.
function scaleOf({ range, log }, from, to) {
  const warp = log ? Math.log10 : (value) => value;
  const [low, high] = range.map((end) => warp(end));
  const scale = (value) => from + ((warp(value) - low) / (high - low)) * (to - from);
  scale.invert = (pixel) => {
    const warped = low + ((pixel - from) / (to - from)) * (high - low);
    return log ? 10 ** warped : warped;
  };
  return scale;
}

// An axis is { range: [start, end], label, log, text }; a falling range flips it.
class Plot {
  constructor(context, width, height, xAxis, yAxis) {
    this.context = context;
    const [top, right, bottom] = [MARGIN.top, width - MARGIN.right, height - MARGIN.bottom];
    const yTicks = ticksOf(yAxis, Math.max(3, (bottom - top) / 40));
    const textWidths = yTicks.map((tick) => context.measureText(tickText(tick)).width);
    const left = Math.max(MARGIN.left, 20 + Math.max(0, ...textWidths));
    this.x = scaleOf(xAxis, left, right);
    this.y = scaleOf(yAxis, bottom, top);

    Object.assign(context, { fillStyle: "#626d82", textAlign: "center", textBaseline: "middle" });
    for (const tick of ticksOf(xAxis, Math.max(3, (right - left) / 80))) {
      stroke(context, [[this.x(tick), top], [this.x(tick), bottom]], "#edf0f5");
      const text = (xAxis.text ?? tickText)(tick);
      const centre = Math.min(this.x(tick), width - context.measureText(text).width / 2);
      context.fillText(text, centre, bottom + 9);
    }
    context.fillText(xAxis.label, (left + right) / 2, height - 8);
    context.save();
    context.rotate(-Math.PI / 2);
    context.fillText(yAxis.label, -(top + bottom) / 2, 7);
    context.restore();
    context.textAlign = "right";
    for (const tick of yTicks) {
      stroke(context, [[left, this.y(tick)], [right, this.y(tick)]], "#edf0f5");
      context.fillText(tickText(tick), left - 4, this.y(tick));
    }
    stroke(context, [[left, top], [left, bottom], [right, bottom]], "#b9c1d2");
    context.beginPath();
    context.rect(left, top, right - left, bottom - top);
    context.clip();
  }

  line(points, colour, alpha = 1) {
    stroke(this.context, points.map(([x, y]) => [this.x(x), this.y(y)]), colour, alpha);
  }

  point(x, y, colour, radius, alpha = 1) {
    disc(this.context, this.x(x), this.y(y), colour, radius, alpha);
  }

  upperLimit(x, y, colour) {
    const [left, top] = [this.x(x) - 2.5, this.y(y) - 2];
    const corners = [[left, top], [left + 5, top], [left + 2.5, top + 4.5], [left, top]];
    stroke(this.context, corners, colour, 0.45);
  }
}

function stroke(context, pixels, strokeStyle, globalAlpha = 1) {
  Object.assign(context, { strokeStyle, globalAlpha });
  context.beginPath();
  for (const [x, y] of pixels) context.lineTo(x, y);
  context.stroke();
}

function disc(context, x, y, fillStyle, radius, globalAlpha) {
  Object.assign(context, { fillStyle, globalAlpha });
  context.beginPath();
  context.arc(x, y, radius, 0, 2 * Math.PI);
  context.fill();
}

const markRadius = (count) => (count > 1500 ? 1.2 : count > 150 ? 1.7 : 2.4);
