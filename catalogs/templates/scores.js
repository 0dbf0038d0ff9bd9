// How the predictions compare with the labels.

function withInterval(value, interval, decimals = 2) {
  if (!interval) return "–";
  const range = interval.map((end) => end.toFixed(decimals)).join("–");
  return element("span", {}, `${value.toFixed(decimals)} `, muted(range));
}

function confusionTable({ classes, confusion }) {
  const rows = classes.map(({ name, recall }, row) => {
    const cells = confusion[row].map((count, column) => {
      const share = count / (recall.n || 1);
      const style = `background: rgb(59 91 219 / ${0.03 + 0.97 * share ** 0.7});
        color: ${share > 0.45 ? "#fff" : "inherit"}`;
      const title = `${whole(count)} labelled ${name} were called ${classes[column].name}`;
      return element("td", { style, title }, count > 0 && whole(count));
    });
    return element("tr", {}, element("th", {}, name), cells);
  });
  const headings = classes.map(({ name }) => element("th", {}, element("span", {}, name)));
  return element(
    "table", { class: "confusion" },
    element("thead", {}, element("tr", {}, element("th"), headings)),
    element("tbody", {}, rows),
  );
}

function paintReliability(context, width, height) {
  const range = [0, 1.03];
  const plot = new Plot(
    context, width, height,
    { range, label: "Probability of the predicted class" },
    { range, label: "Share that is right" },
  );
  plot.line([[0, 0], [1, 1]], GREY, 0.7);
  for (const { probability, accuracy } of data.scores.reliability) {
    plot.line(accuracy.interval.map((end) => [probability, end]), PALETTE[0], 0.6);
    plot.point(probability, accuracy.value, PALETTE[0], 3.5);
  }
}

function showScores(scores) {
  const scope = `Scored ${whole(scores.n_scored)}; left out ${whole(scores.n_left_out)} learned from
    and ${whole(scores.n_unclassified)} unclassified.`;
  addCard(
    "scores", "Confusion", "labels down, predictions across",
    scroller(confusionTable(scores)), element("p", { class: "muted" }, scope),
  );

  const overall = [
    ["Macro-F1", "macro_f1"],
    ["Accuracy", "accuracy"],
    ["Calibration error", "calibration_error"],
    ["Coverage of class sets", "set_coverage"],
  ].flatMap(([name, key]) => [
    element("dt", {}, name),
    element("dd", {}, withInterval(scores[key], scores[`${key}_interval`], 3)),
  ]);
  addCard(
    "scores", "Reliability", "",
    canvasOf("Reliability", paintReliability), element("dl", { class: "facts" }, overall),
  );

  const rows = scores.classes.map(({ name, precision, recall }) => [
    [dot(classColour(name)), name],
    whole(recall.n),
    withInterval(precision.value, precision.interval),
    withInterval(recall.value, recall.interval),
  ]);
  addCard(
    "scores", "By class", `with ${100 * scores.confidence}% intervals`,
    scroller(table(["Class", "Labelled", "Precision", "Recall"], rows)),
  );
}

if (data.scores.classes) showScores(data.scores);
if (data.scores.problem) addCard("scores", "No evaluation", "", data.scores.problem);
