// A report file: the study's page and its first sessions' pages, from the replies saved in it.

const saved = JSON.parse(document.getElementById("saved").textContent);
const chartsReady = Promise.resolve();

const reportHeading = ({ report, comparison }) =>
  el("h1", {}, comparison ? `${report.study} against ${comparison.baseline}` : report.study);

function savedSessions({ report, sessions }) {
  const cut =
    report.sessions > sessions.length &&
    note(`This file holds ${count(sessions.length)} of ${plural(report.sessions, "session")}.`);
  return card("Sessions", sessionsTable(sessions.map(({ session }) => session)), cut);
}

function showSaved() {
  const chosen = saved.sessions.find(({ session }) => session.id === address().session);
  scrollTo(0, 0);
  if (chosen) show(sessionName(chosen.session), sessionParts(chosen));
  else
    show(saved.report.study, [
      [reportHeading, saved],
      ...studyParts(saved),
      [savedSessions, saved],
    ]);
}

document.getElementById("status").textContent =
  `Saved ${new Date(1000 * saved.time).toLocaleString()}`;
addEventListener("hashchange", showSaved);
showSaved();
