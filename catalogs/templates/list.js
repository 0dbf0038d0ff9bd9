// The sortable, filterable list of objects, and the keys that vet it.

function verdictCell(object) {
  const { verdict, label } = verdictOf(object);
  return [verdict && element("span", { class: `verdict ${verdict}` }, verdict), " ", muted(label)];
}

function column(heading, name, show = (value) => value) {
  return { heading, value: (object) => object[name], cell: (object) => show(object[name]) };
}

const COLUMNS = [
  column("#", "rank"),
  column("Object", "object_id"),
  column("Class", "predicted_class", (name) => name && [dot(classColour(name)), name]),
  column("Prob.", "probability", (value) => fixed(value, 2)),
  column("Period", "period", (value) => rounded(value, 4)),
  column("Score", "outlier_score", (value) => fixed(value, 2)),
].filter(({ value }) => data.objects.some((object) => isGiven(value(object))));
COLUMNS.push({ heading: "Verdict", value: (one) => verdictOf(one).verdict, cell: verdictCell });

const TABS = {
  outliers: data.objects.filter((object) => object.rank),
  examples: data.objects.filter((object) => object.is_example),
};
const view = {
  tab: TABS.outliers.length || !TABS.examples.length ? "outliers" : "examples",
  sortedBy: null,
  direction: 1,
  selected: null,
  rows: [],
};

function passesFilters(object) {
  const { verdict, label } = verdictOf(object);
  const text = [
    object.object_id, object.member_ids, object.predicted_class, object.label, label,
    object.outlier_reason, object.flags, object.match_status, object.match_id, object.match_type,
  ].join("\n").toLowerCase();
  return text.includes(byId("search").value.trim().toLowerCase())
    && ["", object.predicted_class].includes(byId("class-filter").value)
    && ["", verdict || "unvetted"].includes(byId("verdict-filter").value);
}

// Missing values go last in either direction.
function compare(one, other) {
  const [a, b] = [one, other].map(view.sortedBy.value);
  if (!isGiven(a) || !isGiven(b)) return isGiven(b) - isGiven(a);
  const order = typeof a === "number" ? a - b : a.localeCompare(b, "en", { numeric: true });
  return view.direction * order;
}

function sortBy(chosen) {
  view.direction = view.sortedBy === chosen ? -view.direction : 1;
  view.sortedBy = chosen;
  showList();
}

function headingOf(one) {
  const order = view.direction > 0 ? "ascending" : "descending";
  const button = element("button", { onclick: () => sortBy(one) }, one.heading);
  return element("th", view.sortedBy === one ? { "aria-sort": order } : {}, button);
}

function rowOf(object) {
  const cells = COLUMNS.map(({ cell }) => element("td", {}, cell(object)));
  const reason = view.tab === "outliers" && object.outlier_reason;
  if (reason) cells.push(element("td", { class: "why muted", title: reason }, reason));
  return element("tr", { onclick: () => select(object) }, cells);
}

function showList(wanted = view.selected) {
  view.rows = TABS[view.tab].filter(passesFilters);
  if (view.sortedBy) view.rows.sort(compare);
  byId("objects").tHead.rows[0].replaceChildren(...COLUMNS.map(headingOf));
  byId("objects").tBodies[0].replaceChildren(...view.rows.map(rowOf));
  for (const tab of Object.keys(TABS)) {
    byId(`show-${tab}`).setAttribute("aria-pressed", tab === view.tab);
  }
  byId("progress").textContent = `${view.rows.length} listed, ${verdicts.size} vetted`;
  byId("export").disabled = byId("forget").disabled = !verdicts.size;
  select(view.rows.includes(wanted) ? wanted : view.rows[0]);
}

function select(object) {
  view.selected = object;
  const { rows } = byId("objects").tBodies[0];
  view.rows.forEach((one, position) => rows[position].setAttribute("aria-current", one === object));
  showObject(object);
}

function rowAfter(steps) {
  return view.rows[view.rows.indexOf(view.selected) + steps] ?? view.selected;
}

function revealSelected() {
  document.querySelector("[aria-current=true]")?.scrollIntoView({ block: "nearest" });
}

function move(steps) {
  select(rowAfter(steps));
  revealSelected();
}

const undoable = [];

function vet(change, steps = 1) {
  const next = rowAfter(steps);
  undoable.push([view.selected, verdictOf(view.selected)]);
  recordVerdict(view.selected, change);
  showList(next);
  revealSelected();
}

function undo() {
  if (!undoable.length) return;
  const [object, before] = undoable.pop();
  recordVerdict(object, before);
  showList(object);
  revealSelected();
}

function confirmClass() {
  const label = view.selected.predicted_class;
  if (label) vet({ verdict: verdictOf(view.selected).verdict || "ordinary", label });
}

function forgetVerdicts() {
  if (!confirm(`Forget all ${verdicts.size} verdicts kept in this browser?`)) return;
  verdicts.clear();
  storeVerdicts();
  showList();
}

const KEYS = new Map(Object.entries({
  j: () => move(1),
  k: () => move(-1),
  i: () => vet({ verdict: "interesting" }),
  o: () => vet({ verdict: "ordinary" }),
  a: () => vet({ verdict: "artefact" }),
  c: confirmClass,
  l: () => byId("label").select(),
  u: undo,
}));

document.onkeydown = (event) => {
  if (event.target.matches("input, select")) {
    if (["Enter", "Escape"].includes(event.key)) event.target.blur();
    return;
  }
  const action = KEYS.get(event.key.toLowerCase());
  const hasTarget = view.selected || action === undo;
  if (!action || !hasTarget || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  action();
};

for (const [tab, objects] of Object.entries(TABS)) {
  byId(`show-${tab}`).hidden = !objects.length;
  byId(`show-${tab}`).onclick = () => {
    view.tab = tab;
    showList();
  };
}
for (const name of data.classes) {
  byId("class-filter").append(element("option", { value: name }, name));
  byId("class-names").append(element("option", { value: name }));
}
for (const button of document.querySelectorAll("[data-verdict]")) {
  button.onclick = () => vet({ verdict: button.dataset.verdict });
}
byId("objects").style.setProperty("--columns", COLUMNS.length);
byId("class-filter").hidden = !data.classes.length;
byId("search").oninput = () => showList();
byId("class-filter").onchange = byId("verdict-filter").onchange = ({ target }) => {
  target.blur(); // or the next verdict key would pick an option
  showList();
};
byId("label").onchange = ({ target }) => vet({ label: target.value.trim() }, 0);
byId("confirm").onclick = confirmClass;
byId("export").onclick = exportVerdicts;
byId("forget").onclick = forgetVerdicts;
showList();
