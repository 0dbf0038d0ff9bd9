// The panel about the selected object.

const objectOf = new Map(data.objects.map((object) => [object.object_id, object]));
const listOf = (joined) => (joined ? joined.split(";") : []);
const sentence = (...parts) => parts.filter(isGiven).join(", ");

function archiveLinks({ object_id, member_ids, ra, dec }) {
  if (data.simulated) return [];
  const alertId = [object_id, ...listOf(member_ids)].find((id) => /^ZTF\d\d[a-z]{7}$/.test(id));
  const links = alertId ? { ALeRCE: `https://alerce.online/object/${alertId}` } : {};
  if (isGiven(ra) && isGiven(dec)) {
    const [east, north] = [ra.toFixed(6), dec.toFixed(6)];
    const place = encodeURIComponent(`${east} ${dec < 0 ? "" : "+"}${north}`);
    Object.assign(links, {
      SIMBAD: `https://simbad.cds.unistra.fr/simbad/sim-coo?Coord=${place}&Radius=5&Radius.unit=arcsec`,
      VSX: `https://vizier.cds.unistra.fr/viz-bin/VizieR?-source=B/vsx/vsx&-c=${place}&-c.rs=5`,
      TNS: `https://www.wis-tns.org/search?ra=${east}&decl=${north}&radius=5&coords_unit=arcsec`,
      Aladin: `https://aladin.cds.unistra.fr/AladinLite/?target=${place}&fov=0.05`,
      "ZTF (SNAD)": `https://ztf.snad.space/search/${east}%20${north}/5`,
      MAST: `https://mast.stsci.edu/portal/Mashup/Clients/Mast/Portal.html?searchQuery=${place}`,
    });
  }
  return Object.entries(links)
    .map(([name, href]) => element("a", { href, target: "_blank", rel: "noreferrer" }, name));
}

function periodText({ period, period_err, period_fap, period_alt }) {
  if (!period) return "none";
  const decimals = period_err > 0 ? Math.ceil(1 - Math.log10(period_err)) : 6;
  const days = (value) => value.toFixed(Math.min(12, Math.max(0, decimals)));
  return sentence(
    `${days(period)}${period_err > 0 ? ` ± ${days(period_err)}` : ""} d`,
    isGiven(period_fap) && `false alarm ${rounded(period_fap, 2)}`,
    period_alt && `or ${rounded(period_alt, 6)} d`,
  );
}

function factsOf(object) {
  const { ra, dec, outlier_p, match_separation: separation } = object;
  return {
    Period: periodText(object),
    "Outlier score": sentence(
      fixed(object.outlier_score, 2), isGiven(outlier_p) && `p = ${rounded(outlier_p, 2)}`,
    ),
    "Artefact score": sentence(fixed(object.artefact_score, 2), object.artefact_reason),
    "Class set": sentence(...listOf(object.class_set), object.out_of_domain && "out of domain"),
    Label: object.label,
    Split: object.split,
    "Cross-match": sentence(
      object.match_status, object.match_id, object.match_type,
      isGiven(separation) && `${separation.toFixed(2)}″ away`,
    ),
    Position: sentence(fixed(ra, 5), fixed(dec, 5)),
    Detections: sentence(object.n_obs, ...listOf(object.flags)),
    Members: object.member_ids !== object.object_id && sentence(...listOf(object.member_ids)),
  };
}

function neighbourLines(object) {
  const classes = listOf(object.neighbour_classes);
  return listOf(object.neighbours).map((id, position) => {
    const known = objectOf.get(id);
    const name = known ? element("button", { class: "link", onclick: () => select(known) }, id) : id;
    return element("div", {}, name, " ", muted(classes[position]));
  });
}

function showObject(object) {
  byId("object").hidden = !object;
  if (!object) return;
  byId("object-id").textContent = object.object_id;
  byId("links").replaceChildren(...archiveLinks(object));
  byId("reason").textContent = object.outlier_reason ?? "";
  byId("reason").hidden = !object.outlier_reason;
  showCurves(object);

  const facts = Object.entries(factsOf(object)).filter(([, text]) => isGiven(text));
  byId("facts").replaceChildren(
    ...facts.flatMap(([name, text]) => [element("dt", {}, name), element("dd", {}, text)]),
  );
  const chances = object.probabilities.map(([code, chance]) => (
    [data.classes[code], chance, chance.toFixed(3), classColour(data.classes[code])]
  ));
  const neighbours = neighbourLines(object);
  byId("likeness").replaceChildren(
    ...(chances.length ? [bars(chances, 1)] : []),
    ...(neighbours.length ? [element("h3", {}, "Nearest known objects"), ...neighbours] : []),
  );

  const { verdict, label } = verdictOf(object);
  for (const button of document.querySelectorAll("[data-verdict]")) {
    button.setAttribute("aria-pressed", button.dataset.verdict === verdict);
  }
  byId("confirm").hidden = !object.predicted_class;
  byId("label").value = label;
}
