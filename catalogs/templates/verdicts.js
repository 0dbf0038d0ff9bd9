// The user's verdicts. The browser keeps them for this file's path, also when a run replaces it.

const VERDICT_COLUMNS = ["object_id", "verdict", "label", "ra", "dec"];
const STORAGE_KEY = `lightsift verdicts ${location.pathname}`;

// A browser may forbid storage; the verdicts then last as long as the page.
function withStorage(action) {
  try {
    return action(localStorage);
  } catch {
    return null;
  }
}

const verdicts = new Map(withStorage((storage) => JSON.parse(storage.getItem(STORAGE_KEY))));
const verdictOf = (object) => verdicts.get(object.object_id) ?? { verdict: "", label: "" };

function storeVerdicts() {
  withStorage((storage) => storage.setItem(STORAGE_KEY, JSON.stringify([...verdicts])));
}

function recordVerdict(object, change) {
  const { object_id, ra, dec } = object;
  const entry = { ...verdictOf(object), ...change, object_id, ra, dec };
  if (entry.verdict || entry.label) verdicts.set(object_id, entry);
  else verdicts.delete(object_id);
  storeVerdicts();
}

function csvCell(value) {
  if (typeof value !== "string") return String(value ?? "");
  const { formula, number } = data.spreadsheet;
  const isFormula = new RegExp(formula).test(value) && !new RegExp(number).test(value);
  return `"${isFormula ? "'" : ""}${value.replaceAll('"', '""')}"`;
}

function exportVerdicts() {
  const rows = [...verdicts.values()]
    .map((entry) => VERDICT_COLUMNS.map((name) => csvCell(entry[name])));
  const lines = [VERDICT_COLUMNS, ...rows].map((row) => `${row.join(",")}\n`);
  const href = URL.createObjectURL(new Blob(lines, { type: "text/csv" }));
  element("a", { href, download: "verdicts.csv" }).click();
}
