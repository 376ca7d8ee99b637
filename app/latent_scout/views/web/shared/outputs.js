// What a session's decodes wrote, for each label.

const LABELS_SHOWN = 50;

function output({ id, output, score }) {
  const about = `Sample ${id}${score == null ? "" : ` · score ${Number(score.toPrecision(6))}`}`;
  return el("div.output", {}, note(about), output != null && plainText(output));
}

function outputsCard({ label, count: decodes, outputs: [best, ...others] }) {
  const title = el(label == null ? "h3.error" : "h3", {}, short(label ?? "Invalid decodes"));
  return el(
    "section.card.half.outputs",
    {},
    el("div.spread", {}, title, note(plural(decodes, "decode"))),
    output(best),
    others.length > 0 && folded(`${count(others.length)} more`, others.map(output)),
  );
}

function outputsParts({ labels }) {
  const kept = labels.filter(({ outputs }) => outputs.some((o) => (o.output ?? o.score) != null));
  if (!kept.length) return [];
  const shown = kept.filter(({ label }, i) => i < LABELS_SHOWN || label == null);
  const cut = shown.length < kept.length ? ` Only ${LABELS_SHOWN} labels are shown.` : "";
  return [
    [sectionHeading, "Outputs", `Each label's best, highest score first.${cut}`],
    ...shown.map((group) => [outputsCard, group]),
  ];
}
