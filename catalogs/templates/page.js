// The embedded data, and the helpers that build the page. Text only ever goes in as text nodes.

const ARRAY_TYPES = {
  uint8: Uint8Array, int32: Int32Array, float32: Float32Array, float64: Float64Array,
};
const PALETTE = [
  "#4269d0", "#efa018", "#f0604d", "#3bb5a0", "#3c9a46", "#e87cb4",
  "#9258d8", "#74b0f0", "#9c6b4e", "#b5bd2f", "#1f4b6e", "#a3244f",
];
const GREY = "#8a94a8";

const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent, (_, value) => {
  if (value?.base64 === undefined) return value;
  const bytes = Uint8Array.from(atob(value.base64), (letter) => letter.charCodeAt(0));
  return new ARRAY_TYPES[value.dtype](bytes.buffer);
});

function element(tag, attributes = {}, ...children) {
  const node = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node[name] = value;
    else node.setAttribute(name, value);
  }
  node.append(...children.flat().filter(isGiven));
  return node;
}

function isGiven(value) {
  return value !== null && value !== undefined && value !== "" && value !== false;
}

const whole = (count) => count.toLocaleString("en-US");
const fixed = (value, decimals) => (isGiven(value) ? value.toFixed(decimals) : "");
const muted = (text) => element("span", { class: "muted" }, text);
const dot = (colour) => element("i", { class: "dot", style: `background: ${colour}` });
const scroller = (content) => element("div", { class: "scroller" }, content);

function rounded(value, digits = 3) {
  if (!isGiven(value)) return "";
  if (value !== 0 && Math.abs(value) < 1e-4) return value.toExponential(1);
  return String(Number(value.toPrecision(digits)));
}

function classColour(name) {
  const position = data.classes.indexOf(name);
  if (position < 0) return name ? GREY : PALETTE[0];
  return PALETTE[position] ?? `hsl(${(position * 137.5) % 360} 55% 52%)`;
}

function addCard(section, title, note, ...content) {
  const heading = element("h2", {}, title, note && muted(note));
  const card = element("div", { class: "card" }, heading, ...content);
  byId(section).append(card);
  return card;
}

// Rows are [name, length, text, colour].
function bars(rows, longest = Math.max(...rows.map((row) => row[1]))) {
  const cells = rows.flatMap(([name, length, text, colour]) => [
    element("span", { title: name }, name),
    element("span", {
      class: "bar",
      style: `width: ${(100 * length) / longest}%; background: ${colour}`,
    }),
    element("span", {}, text),
  ]);
  return element("div", { class: "bars" }, cells);
}

function table(headings, rows) {
  const line = (tag, cells) => element("tr", {}, cells.map((cell) => element(tag, {}, cell)));
  return element(
    "table", {},
    element("thead", {}, line("th", headings)),
    element("tbody", {}, rows.map((row) => line("td", row))),
  );
}
