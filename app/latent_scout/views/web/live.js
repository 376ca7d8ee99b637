// The dashboard: it reads the API, shows the page that the address names, and keeps it fresh.

const KEY = "latent-scout-key";
const PAGE_SIZE = 25;
const LEAST_PAUSE_MS = 2000;
const PAUSE_FACTOR = 10; // a page that is slow to load asks less often

const chartsReady = new Promise((onload, reject) => {
  const onerror = () => reject(new Error("static/charts.js did not load. Reload the page"));
  document.head.append(el("script", { src: "static/charts.js", onload, onerror }));
});

async function get(path, values = {}) {
  const key = sessionStorage.getItem(KEY);
  const reply = await fetch(`v1/${path}?${query(values)}`, {
    headers: key ? { Authorization: `Bearer ${key}` } : {},
  });
  if (reply.ok) return reply.json();
  const { detail } = await reply
    .json()
    .catch(() => ({ detail: `The server answered ${reply.status}` }));
  throw Object.assign(new Error(detail), { status: reply.status });
}

const isRefusal = (error) => error.status >= 400 && error.status < 500;

// For a part that the rest of its page can do without.
const orProblem = (request) =>
  request.catch((error) => (isRefusal(error) ? { problem: error.message } : Promise.reject(error)));

// Of the newest studies, guided ones first, one that shares its prompts with an iid study.
async function headlineOf(studies) {
  const ranked = studies
    .filter((study) => likelyBaseline(study, studies))
    .sort((a, b) => (b.method === "guided") - (a.method === "guided") || b.created - a.created);
  for (const study of ranked.slice(0, 3)) {
    const comparison = await orProblem(
      get("compare", { study: study.name, baseline: likelyBaseline(study, studies) }),
    );
    if (comparison.paired)
      return [
        [featured, comparison.study, comparison.baseline],
        [hero, comparison],
      ];
  }
  return [];
}

async function homePage({ studies, offset }) {
  const [page, sessions] = await Promise.all([
    get("studies", { offset: studies }),
    get("sessions", { limit: PAGE_SIZE, offset }),
  ]);
  const headline = await headlineOf(page.studies);
  return [
    "",
    [...headline, page.total ? [studiesCard, page] : [welcome], [sessionsCard, sessions]],
  ];
}

async function studyPage({ study, baseline, k, round, baseline_round, prompt, offset }) {
  const [report, comparison, sessions, all] = await Promise.all([
    orProblem(get(`studies/${encodeURIComponent(study)}`, { round })),
    baseline ? orProblem(get("compare", { study, baseline, k, round, baseline_round })) : null,
    get("sessions", { study, prompt, limit: PAGE_SIZE, offset }),
    get("studies", { limit: 1000 }),
  ]);
  const heading = [
    studyHeading,
    { study, baseline, k, round },
    all.studies.map(({ name }) => name).filter((name) => name !== study),
  ];
  if (report.problem) return [study, [heading, [problem, report.problem]]];
  const parts = studyParts({ report, comparison: comparison?.problem ? null : comparison });
  return [
    study,
    [
      heading,
      comparison?.problem && [problem, comparison.problem],
      ...parts,
      [promptFinder, prompt],
      [sessionsCard, sessions],
    ],
  ];
}

async function sessionPage({ session: id, round }) {
  const read = (part) => get(`sessions/${encodeURIComponent(id)}${part}`, { round });
  const [session, coverage, latents, credit] = await Promise.all([
    read(""),
    read("/coverage"),
    read("/latents"),
    orProblem(read("/credit")),
  ]);
  const [heading, ...parts] = sessionParts({ session, coverage, latents, credit });
  return [
    sessionName(session),
    [heading, (session.round > 0 || round != null) && [roundPicker, round], ...parts],
  ];
}

function setStatus(text, trouble = false) {
  Object.assign(document.getElementById("status"), {
    textContent: text,
    className: trouble ? "trouble" : "",
  });
}

function useKey(key) {
  sessionStorage.setItem(KEY, key);
  refresh();
}

let latest = 0;
let timer;

async function refresh() {
  clearTimeout(timer);
  const [turn, started, place] = [++latest, performance.now(), address()];
  const page = place.session ? sessionPage : place.study ? studyPage : homePage;
  const outcome = await page(place).catch((error) => error);
  if (turn !== latest) return; // the reader has moved on
  if (outcome.status === 401) {
    setStatus("");
    return show("", [[keyForm, sessionStorage.getItem(KEY) != null, useKey]]);
  }
  if (outcome instanceof Error && !isRefusal(outcome)) {
    setStatus(`Not live: ${outcome.message}. Trying again`, true);
  } else {
    show(...(isRefusal(outcome) ? ["", [[problem, outcome.message]]] : outcome));
    setStatus("Live");
  }
  const pause = Math.max(LEAST_PAUSE_MS, PAUSE_FACTOR * (performance.now() - started));
  timer = setTimeout(() => document.hidden || refresh(), Math.min(pause, 60_000));
}

addEventListener("hashchange", ({ oldURL }) => {
  const [before, now] = [new URLSearchParams(new URL(oldURL).hash.slice(1)), address()];
  if (["study", "session"].some((name) => before.get(name) !== (now[name] ?? null))) scrollTo(0, 0);
  setStatus("Loading…");
  refresh();
});
document.addEventListener("visibilitychange", () => document.hidden || refresh());
setStatus("Loading…");
refresh();
