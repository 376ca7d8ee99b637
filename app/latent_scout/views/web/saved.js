// A report file: a study's page and some sessions' pages, from the replies saved in it.

const saved = JSON.parse(document.getElementById("saved").textContent);
const chartsReady = Promise.resolve();

// The server's orders: by each key in turn, with unknown values last.
function savedOrder(sort, descending) {
  const keys = {
    oldest: [({ session }) => session.created, (held) => saved.sessions.indexOf(held)],
    coverage: [({ coverage }) => coverage.fraction, ({ row }) => row.distinct],
  }[sort] ?? [({ row }) => row[sort]];
  const by = (a, b) => (a == null) - (b == null) || (descending ? b - a : a - b);
  return (a, b) => keys.map((key) => by(key(a), key(b))).find(Boolean) ?? 0;
}

// There is no server to ask, so the file searches and sorts the few rows that it holds.
function savedTable({ search = "", sort, descending, offset, limit }) {
  const plain = (text) => text.normalize("NFKC").toLowerCase();
  const words = plain(search).split(/\s+/);
  const matches = ({ prompt }) =>
    words.every((word) => plain(promptTexts(prompt).join(" ")).includes(word));
  const sorted = saved.sessions.toSorted(savedOrder(sort, descending));
  const rows = sorted.map(({ row }) => row).filter(matches);
  const from = Number(offset) || 0;
  return { total: rows.length, limit, offset: from, sessions: rows.slice(from, from + limit) };
}

function heldSessions({ sessions, total, order }) {
  if (sessions.length === total) return null;
  const which = {
    oldest: "the oldest",
    coverage: "those with the least coverage",
    invalid_rate: "those with the highest invalid rate",
    pending: "those with the most pending",
  }[order.sort];
  return `This file holds ${count(sessions.length)} of ${plural(total, "session")}: ${which}.`;
}

function comparisonHeading({ study, baseline }, round) {
  const remark = round == null ? null : `The baseline is at round ${round}.`;
  return el(
    "div",
    {},
    el("h2", {}, `${study.join(", ")} against ${baseline.join(", ")}`),
    remark && note(remark),
  );
}

function savedStudy() {
  const { report, comparison, baseline_round } = saved;
  const asked = tableQuery({ ...(!address().sort && saved.order), ...address() });
  const comparing = comparison
    ? [[comparisonHeading, comparison.studies, baseline_round], ...comparisonParts(comparison)]
    : [];
  const table = [
    [sessionsHeading, heldSessions(saved)],
    [sessionsCard, savedTable(asked), asked],
  ];
  return [[studyHeading, ...aboutStudy(report)], ...studyParts(saved, comparing, table)];
}

function showSaved() {
  const chosen = saved.sessions.find(({ row }) => row.id === address().session);
  if (!chosen) return show(saved.report.study, savedStudy());
  const about = aboutSession(chosen.session, chosen.coverage.round, lastPlace);
  show(about.name, [[sessionHeading, about], ...sessionParts(chosen)]);
}

document.getElementById("status").textContent = `Saved ${when(saved.time)}`;
addEventListener("hashchange", showSaved);
showSaved();
