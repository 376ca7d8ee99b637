// Lists of sessions, and one session's page.

const sessionName = ({ prompt, id }) => (prompt?.trim() ? prompt : `Session ${id}`);
const found = ({ strategies, coverage }) =>
  strategies
    ? `${strategies.length - coverage.missing.length} of ${strategies.length}`
    : count(coverage.distinct);

function sessionsTable(sessions) {
  if (!sessions.length) return note("No sessions.");
  const most = Math.max(1, ...sessions.map(({ coverage }) => coverage.distinct));
  const rows = sessions.map((session) => {
    const { labelled, invalid, pending, distinct, fraction } = session.coverage;
    return [
      link(short(sessionName(session)), { session: session.id }),
      session.study ?? "–",
      session.method,
      ...[session.round, labelled, invalid, pending].map(count),
      found(session),
      bar(fraction ?? distinct / most),
    ];
  });
  return table(
    ["Prompt", "Study", "Method", "Round", "Labelled", "Invalid", "Pending", "Labels found", ""],
    rows,
  );
}

function sessionHeading(session) {
  const name = sessionName(session);
  return el(
    "div",
    {},
    session.study != null && link(`← ${session.study}`, { study: session.study }),
    el("h1", {}, short(name)),
    note(`${session.method}; d = ${session.dim}; round ${session.round}`),
    name !== short(name) &&
      el("details", {}, el("summary", {}, "The whole prompt"), el("pre", {}, name)),
    session.notes.map(note),
  );
}

function sessionTiles(session, coverage) {
  return tiles([
    ["Labels found", found({ ...session, coverage }), `entropy ${fixed(coverage.entropy)} nats`],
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
  const cut =
    total > points.length ? ` The first ${count(points.length)} of ${count(total)} are shown.` : "";
  return card(
    "Latents",
    figure(axes === "coordinates" ? "coordinates" : "latents", points),
    note(`${plane}Numbers give the order of the draws.${cut}`),
  );
}

function sessionCurveCard(curve) {
  // The line's corners are enough, however long the session.
  const points = curve
    .map((mean, i) => ({ k: i + 1, mean, sessions: 1, common: true }))
    .filter(({ mean }, i) => curve[i - 1] == null || curve[i - 1] + curve[i + 1] !== 2 * mean);
  return halfCard(
    "Coverage",
    points.length ? curvesFigure([["this session", points]]) : note("No labels yet."),
  );
}

function countsCard(counts, missing) {
  const entries = Object.entries(counts).sort((a, b) => b[1] - a[1]);
  const rows = [
    ...entries.map(([label, many]) => [short(label), count(many), bar(many / entries[0][1])]),
    ...(missing ?? []).map((label) => [short(label), "missing", ""]),
  ];
  return halfCard(
    "Labels",
    rows.length ? table(["Label", "Decodes", ""], rows.slice(0, 100)) : note("No valid label yet."),
    rows.length > 100 && note(`The first 100 of ${count(rows.length)} are listed.`),
  );
}

function creditCard({ workers, ids, leave_one_out, support, overlap }) {
  if (workers.length < 2)
    return card(
      "Worker credit",
      note("Draw with two or more worker names to see which of them add coverage."),
    );
  const rows = workers
    .map((worker, i) => [worker ?? "(no worker)", ids[i].length, leave_one_out[i]])
    .sort((a, b) => b[2] - a[2])
    .slice(0, 100)
    .map(([name, labelled, own]) => [
      short(name),
      count(labelled),
      count(own),
      bar(own / (support || 1)),
    ]);
  return card(
    "Worker credit",
    table(["Worker", "Labelled", "Labels that only it found", ""], rows),
    note(
      `A worker with none only repeats the others. Mean overlap between two of the ${count(workers.length)} workers: ${percent(overlap)}.`,
    ),
  );
}

function sessionParts({ session, coverage, latents, credit }) {
  return [
    [sessionHeading, { ...session, coverage: null }],
    [sessionTiles, session, coverage],
    [latentsCard, latents],
    [sessionCurveCard, coverage.curve],
    [countsCard, coverage.counts, coverage.missing],
    credit.workers ? [creditCard, credit] : [problem, credit.problem],
  ];
}
