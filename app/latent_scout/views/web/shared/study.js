// A study's page.

function studyHeading(name, dim, sessions, methods, ...controls) {
  const about = [methods.join(", "), `d = ${dim}`, plural(sessions, "session")];
  const title = el("div", {}, el("h1", {}, name), note(about.filter(Boolean).join(" · ")));
  return el("div.spread", {}, title, row(controls));
}

const aboutStudy = ({ study, dim, sessions, methods }) => [
  study,
  dim,
  sessions,
  Object.keys(methods),
];

const onlyRound = ({ rounds }) => (rounds?.first === rounds?.last ? rounds?.last : null);

function roundsHeading(rounds, hasRounds, study) {
  const of = study && `Of ${study} alone.`;
  if (rounds?.first === rounds?.last)
    return sectionHeading(rounds && hasRounds ? `Round ${rounds.last}` : "Overview", of);
  const range = `Each prompt counts with its own latest, from ${rounds.first} to ${rounds.last}.`;
  return sectionHeading("Latest rounds", `${range} ${of ?? ""}`);
}

function studyTiles(report) {
  const at = report.curve.find(({ k }) => k === report.common_k);
  const after = at ? `after ${plural(at.k, "decode")}` : "no labels yet";
  return tiles([
    ["Labels a prompt", fixed(at?.mean), after],
    ["Solved", percent(at?.solved), after],
    report.declared_sessions && [
      "Fully covered",
      percent(report.fully_covered),
      `of ${plural(report.declared_sessions, "prompt")}`,
    ],
    ["Invalid", percent(report.invalid_rate), `of ${plural(report.labelled, "decode")}`],
    ["Pending", count(report.pending), `${count(report.failed)} failed`],
  ]);
}

function coverageCard(name, curve) {
  return halfCard(
    "Mean coverage",
    curvesFigure("coverage", [[name, curve]]),
    curve[0]?.low != null && note("The band is a 95% interval across prompts."),
  );
}

function solvedCard(title, curves) {
  return halfCard(
    title,
    curvesFigure("solved", curves),
    note("The share of prompts with a valid label among their first k decodes."),
  );
}

function labelsCard(labels, prompts) {
  const rows = labels.map((row) => [
    short(row.label),
    count(row.count),
    percent(row.share),
    [percent(row.sessions / prompts), bar(row.sessions / prompts)],
  ]);
  return card("Labels", el("div.short", {}, table(["Label", "Decodes", "Share", "Prompts"], rows)));
}

function diagnosisCard({ findings, invalid_by_radius }) {
  return halfCard(
    "Labels and the latent",
    el(
      "ul",
      {},
      findings.map((finding) => el("li", {}, finding)),
    ),
    invalid_by_radius.some(({ rate }) => rate > 0) && figure("invalid", invalid_by_radius),
  );
}

function calibrationCard(bins) {
  return halfCard(
    "When to stop",
    el("p", {}, "p_new is the chance that a session's next draw finds a new label."),
    bins.length
      ? [
          figure("calibration", bins),
          note("On held-out sessions. Points on the diagonal are well calibrated."),
        ]
      : note("The study has no predictions to check yet."),
  );
}

// `comparing` and `sessions` are lists of parts, whose controls differ in a saved report.
function studyParts({ report, trend, comparison }, comparing, sessions, pickRound) {
  const { study, curve, labels, similar_labels } = report;
  const warnings = warningsOf(report, trend);
  const needsCurves = curve.length > 0 && !comparison?.test; // a comparison draws them already
  const saidElsewhere = comparison?.test ? /suggested_relabel|curve/ : /suggested_relabel/;
  const notes = report.notes.filter((text) => !saidElsewhere.test(text));
  return [
    warnings.length && [warningsCard, warnings],
    ...comparing,
    ...trendParts(trend, onlyRound(report), pickRound),
    [roundsHeading, report.rounds, trend.rounds.at(-1)?.round > 0, comparison ? study : null],
    [studyTiles, report],
    notes.length && [notesPart, notes],
    needsCurves && [coverageCard, study, curve],
    needsCurves && [solvedCard, "Solved", [[study, curve]]],
    labels.length && [labelsCard, labels, report.labelled_sessions],
    similar_labels.length && [similarLabelsCard, similar_labels, report.suggested_relabel],
    ...sessions,
    [sectionHeading, "Diagnosis", "From the study's latest labels, whichever round is on view."],
    [diagnosisCard, report.diagnosis],
    [calibrationCard, report.calibration],
  ];
}
