// One session's page.

function sessionHeading({ study, back, name, about }, ...controls) {
  const title = el("div", {}, study && link(`← ${study}`, back), el("h1", {}, name), note(about));
  return el("div.spread", {}, title, row(controls));
}

function aboutSession(session, round, back) {
  const later = round < session.round ? ` (the latest is ${session.round})` : "";
  const about = `${session.method} · d = ${session.dim} · round ${round}${later}`;
  return { study: session.study, back, name: sessionName(session), about };
}

function promptCard(prompt) {
  const texts = promptTexts(prompt);
  const role = (i) =>
    Array.isArray(prompt) && prompt[i].role != null && note(String(prompt[i].role));
  const whole = texts.map((text, i) => el("div.output", {}, role(i), plainText(text)));
  return el("section.card", {}, folded("The whole prompt", whole));
}

function sessionTiles(strategies, coverage) {
  const found = strategies
    ? `${strategies.length - coverage.missing.length} of ${strategies.length}`
    : count(coverage.distinct);
  return tiles([
    ["Labels found", found, `entropy ${fixed(coverage.entropy)} nats`],
    [
      "Chance of a new label",
      percent(coverage.p_new),
      coverage.p_new == null ? "needs a study with more labels" : "on the next draw",
    ],
    ["Labelled", count(coverage.labelled), `${count(coverage.invalid)} invalid`],
    ["Pending", count(coverage.pending), `${count(coverage.failed)} failed`],
  ]);
}

function latentsCard({ points, axes, total }) {
  if (!points.length) return card("Latents", note("Nothing has been drawn yet."));
  const plane = {
    coordinates: "",
    study: "The axes are the two directions of z that best separate the study's labels. ",
    session:
      "The axes are the two directions of z that best separate this session's labels; with few samples, they flatter. ",
  }[axes];
  const shapes = Object.entries({ invalid: "✕", pending: "◇", failed: "▽" })
    .filter(([status]) => points.some((point) => point.status === status))
    .map(([status, shape]) => el("span", {}, `${shape} ${status}`));
  const cut =
    total > points.length ? ` The first ${count(points.length)} of ${count(total)} are shown.` : "";
  return card(
    "Latents",
    figure(axes === "coordinates" ? "coordinates" : "latents", points, { legend: true }),
    shapes.length > 0 && el("div.legend", {}, shapes),
    note(`${plane}Numbers are sample ids, in the order drawn.${cut}`),
  );
}

function sessionCurveCard(curve) {
  // The line's corners are enough, however long the session.
  const points = curve
    .map((mean, i) => ({ k: i + 1, mean, sessions: 1, common: true }))
    .filter(({ mean }, i) => curve[i - 1] == null || curve[i - 1] + curve[i + 1] !== 2 * mean);
  return halfCard(
    "Coverage",
    curve.at(-1)
      ? curvesFigure("coverage", [["this session", points]])
      : note("Nothing found yet."),
  );
}

function countsCard(counts, missing) {
  const entries = Object.entries(counts).sort((a, b) => b[1] - a[1]);
  const rows = [
    ...entries.map(([label, many]) => [short(label), [count(many), bar(many / entries[0][1])]]),
    ...(missing ?? []).map((label) => [short(label), el("span.error", {}, "missing")]),
  ];
  return halfCard(
    "Labels",
    rows.length
      ? el("div.short", {}, table(["Label", "Decodes"], rows.slice(0, 100)))
      : note("No valid label yet."),
    rows.length > 100 && note(`The first 100 of ${count(rows.length)} are listed.`),
  );
}

function creditCard({ workers, ids, leave_one_out, support, overlap }) {
  const rows = workers
    .map((worker, i) => [worker ?? "(no worker)", ids[i].length, leave_one_out[i]])
    .sort((a, b) => b[2] - a[2])
    .slice(0, 100)
    .map(([name, labelled, own]) => [
      short(name),
      count(labelled),
      [count(own), bar(own / (support || 1))],
    ]);
  return card(
    "Worker credit",
    table(["Worker", "Labelled", "Only it found"], rows),
    note(
      `A worker that found no label of its own only repeats the others. Mean overlap between two of the ${count(workers.length)} workers: ${percent(overlap)}.`,
    ),
  );
}

const noCreditCard = (reason) => card("Worker credit", note(reason));

function sessionParts({ session, coverage, latents, outputs, credit }) {
  const isCut = session.prompt != null && String(session.prompt) !== sessionName(session);
  return [
    isCut && [promptCard, session.prompt],
    session.notes.length && [notesPart, session.notes],
    [sessionTiles, session.strategies, coverage],
    [sessionCurveCard, coverage.curve],
    [countsCard, coverage.counts, coverage.missing],
    [latentsCard, latents],
    credit.workers?.length > 1 && [creditCard, credit],
    credit.problem && [noCreditCard, credit.problem.reason],
    ...outputsParts(outputs),
  ];
}
