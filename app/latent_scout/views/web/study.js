// A study's page.

function studyTiles(report) {
  const at = report.curve.find(({ k }) => k === report.common_k);
  return tiles([
    ["Labels a prompt", fixed(at?.mean), at ? `after ${plural(at.k, "decode")}` : "no labels yet"],
    [
      "Fully covered",
      percent(report.fully_covered),
      report.declared_sessions
        ? `of ${plural(report.declared_sessions, "prompt")}`
        : "needs declared strategies",
    ],
    ["Invalid", percent(report.invalid_rate), plural(report.invalid, "decode")],
    [
      "Labelled",
      count(report.labelled),
      `${count(report.pending)} pending, ${count(report.failed)} failed`,
    ],
    [
      "Sessions",
      count(report.sessions),
      `${Object.keys(report.methods).join(", ") || "no draws"}; d = ${report.dim}`,
    ],
  ]);
}

function coverageCard(name, curve, notes) {
  return halfCard(
    "Mean coverage",
    curve.length > 0 && curvesFigure([[name, curve]]),
    curve[0]?.low != null && note("The band is a 95% interval across prompts."),
    notes.map(note),
  );
}

function labelsCard(labels, prompts) {
  if (!labels.length) return halfCard("Labels", note("No valid label yet."));
  const rows = labels.map((row) => [
    short(row.label),
    count(row.count),
    percent(row.share),
    percent(row.sessions / prompts),
    bar(row.sessions / prompts),
  ]);
  return halfCard("Labels", table(["Label", "Decodes", "Share", "Prompts", ""], rows));
}

function diagnosisCard({ findings, invalid_by_radius }) {
  return halfCard(
    "Diagnosis",
    el(
      "ul",
      {},
      findings.map((finding) => el("li", {}, finding)),
    ),
    invalid_by_radius.some(({ rate }) => rate > 0) && figure("invalid", invalid_by_radius),
  );
}

function calibrationCard(bins) {
  const meaning = "p_new is the chance that a session's next draw finds a new label.";
  return halfCard(
    "When to stop",
    el("p", {}, meaning),
    bins.length
      ? [
          figure("calibration", bins),
          note("On held-out sessions. Points on the diagonal are well calibrated."),
        ]
      : note("The study has too few labels to predict it yet."),
  );
}

const collapseWarning = () =>
  el(
    "p.card.warning",
    {},
    "These labels do not seem to depend on the latent, so no sampler can do better than iid. See the diagnosis below.",
  );

function studyParts({ report, comparison }) {
  return [
    report.diagnosis.depends_on_latent === false && [collapseWarning],
    comparison && [hero, comparison],
    [studyTiles, report],
    [coverageCard, report.study, report.curve, report.notes],
    [labelsCard, report.labels, report.labelled_sessions],
    [diagnosisCard, report.diagnosis],
    [calibrationCard, report.calibration],
    comparison?.saving && [savingsTable, comparison],
  ];
}
