// The header, and the cards about the whole catalog.

const { counts, sample } = data;
const RADIAN = Math.PI / 180;
const sampled = Array.from(sample.class, (code, row) => ({
  ra: sample.ra[row],
  dec: sample.dec[row],
  period: sample.period[row],
  amplitude: sample.amplitude[row],
  colour: data.classes.length && !sample.classes[code] ? GREY : classColour(sample.classes[code]),
}));
const sampleNote = sampled.length < counts.objects ? `of a random ${whole(sampled.length)}` : "";

function showHeader() {
  const names = (pairs) => pairs.slice(0, 4).map(([name]) => name).join(", ")
    + (pairs.length > 4 ? ` and ${pairs.length - 4} more` : "");
  const model = names(counts.model_id);
  byId("subtitle").textContent = [names(counts.survey), model && `model ${model}`]
    .filter(isGiven).join(" · ");
  const figures = [
    ["objects", whole(counts.objects)],
    ["detections", whole(counts.detections)],
    ["periodic", whole(counts.periodic)],
    ["on the short list", whole(counts.shortlist)],
    ["out of domain", data.classes.length > 0 && whole(counts.out_of_domain)],
    ["macro-F1, held out", fixed(data.scores.macro_f1, 3)],
  ];
  for (const [name, text] of figures.filter(([, text]) => isGiven(text))) {
    byId("headline").append(element("div", {}, element("dt", {}, name), element("dd", {}, text)));
  }
  byId("versions").textContent = Object.entries(data.versions)
    .map((pair) => pair.join(" ")).join(" · ");
}

function addCounts(section, title, pairs, colourOf) {
  const rows = pairs.map(([name, count]) => [name, count, whole(count), colourOf(name)]);
  if (rows.length) addCard(section, title, "", scroller(bars(rows)));
}

// Hammer's equal-area projection, with right ascension growing to the left from 0 at the right.
function paintWholeSky(context, width, height, stars) {
  const radius = Math.min(width / 4 - 1, height / 2 - 1);
  const project = (ra, dec) => {
    const [half, latitude] = [((ra - 180) / 2) * RADIAN, dec * RADIAN];
    const stretch = radius / Math.sqrt(1 + Math.cos(latitude) * Math.cos(half));
    return [
      width / 2 - 2 * stretch * Math.cos(latitude) * Math.sin(half),
      height / 2 - stretch * Math.sin(latitude),
    ];
  };
  const steps = Array.from({ length: 61 }, (_, index) => index / 60);
  for (let ra = 0; ra <= 360; ra += 60) {
    const colour = ra % 360 ? "#e3e7ef" : "#b9c1d2";
    stroke(context, steps.map((step) => project(ra, 180 * step - 90)), colour);
  }
  for (let dec = -60; dec <= 60; dec += 30) {
    stroke(context, steps.map((step) => project(360 * step, dec)), "#e3e7ef");
  }
  for (const { ra, dec, colour } of stars) {
    disc(context, ...project((ra + 360) % 360, dec), colour, markRadius(stars.length), 0.7);
  }
  Object.assign(context, { fillStyle: "#465066", globalAlpha: 1, textAlign: "center" });
  for (let ra = 60; ra < 360; ra += 60) context.fillText(`${ra}°`, ...project(ra, -8));
  for (const dec of [-60, -30, 30, 60]) context.fillText(`${dec}°`, ...project(180, dec));
}

function paintSky(context, width, height, stars) {
  // Measured from one of the stars, a field across RA 0 stays in one piece.
  const origin = stars[0].ra;
  const ras = stars.map(({ ra }) => origin + ((ra - origin + 540) % 360) - 180);
  const [west, east] = extent(ras);
  if (east - west > 90) return paintWholeSky(context, width, height, stars);
  const text = (ra) => tickText((ra + 360) % 360);
  const plot = new Plot(
    context, width, height,
    { range: [east, west], label: "Right ascension (deg)", text },
    { range: extent(stars.map(({ dec }) => dec)), label: "Declination (deg)" },
  );
  const radius = markRadius(stars.length);
  stars.forEach(({ dec, colour }, row) => plot.point(ras[row], dec, colour, radius, 0.7));
}

function paintPeriods(context, width, height, stars) {
  const axis = (name, label) => (
    { range: extent(stars.map((star) => star[name]), { log: true }), label, log: true }
  );
  const amplitude = axis("amplitude", sample.unit ? `Amplitude (${sample.unit})` : "Amplitude");
  const plot = new Plot(context, width, height, axis("period", "Period (days)"), amplitude);
  const radius = markRadius(stars.length);
  for (const star of stars) plot.point(star.period, star.amplitude, star.colour, radius, 0.7);
}

function addScatter(title, stars, paint) {
  if (!stars.length) return;
  const note = [`${whole(stars.length)} shown`, sampleNote].filter(isGiven).join(" ");
  addCard("overview", title, note, canvasOf(title, (...area) => paint(...area, stars)));
}

showHeader();
addCounts("overview", "Classes", counts.predicted_class, classColour);
addScatter("Sky", sampled.filter(({ ra, dec }) => Number.isFinite(ra + dec)), paintSky);
addScatter(
  "Period and amplitude",
  sampled.filter(({ period, amplitude }) => period > 0 && amplitude > 0),
  paintPeriods,
);
if (data.cuts.length) {
  const rows = data.cuts.map(([name, count]) => [name.replaceAll("_", " "), whole(count)]);
  addCard("counts", "Counts after each cut", "", table(["Step", "Count"], rows));
}
addCounts("counts", "Status", counts.status, (name) => (name === "ok" ? PALETTE[0] : PALETTE[2]));
addCounts("counts", "Cross-match", counts.match_status, () => PALETTE[0]);
