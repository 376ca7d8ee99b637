// The dashboard: it shows the page that the address names, keeps it fresh, and says when it is not.

const LEAST_PAUSE_MS = 2000;
const LONGEST_PAUSE_MS = 30_000;
const PAUSE_FACTOR = 10; // a page that is slow to load asks less often
const PATIENCE_MS = 4000; // after this long with no answer, the page is no longer live
const GIVE_UP_MS = 120_000; // a connection can die without a word

const chartsReady = new Promise((onload, reject) => {
  const onerror = () => reject(new Error("its script did not load. Reload the page"));
  document.head.append(el("script", { src: "static/charts.js", onload, onerror }));
});

let [requests, timer, lastAnswer] = [];

function setStatus(text, state) {
  const status = document.getElementById("status");
  if (status.textContent !== text) status.textContent = text;
  document.body.dataset.state = state;
}

function sayNotLive(why) {
  const age = lastAnswer ? ` This data is old, from ${lastAnswer.toLocaleTimeString()}.` : "";
  setStatus(`Not live. ${why}${age}`, "stale");
}

async function load(signal) {
  const place = address();
  const page = place.session ? sessionPage : place.study.length ? studyPage : homePage;
  try {
    return await page((path, values) => get(signal, path, values), place);
  } catch (error) {
    if (!isRefusal(error) || error.status === 401) throw error;
    return ["", [[problemCard, problemOf(error, place)]]];
  }
}

async function refresh() {
  clearTimeout(timer);
  requests?.abort();
  const [{ signal }, started] = [(requests = new AbortController()), performance.now()];
  timer = setTimeout(() => sayNotLive("The server has not answered yet."), PATIENCE_MS);
  const outcome = await load(AbortSignal.any([signal, AbortSignal.timeout(GIVE_UP_MS)])).catch(
    (error) => error,
  );
  if (signal.aborted) return; // the reader has moved on
  clearTimeout(timer);
  if (outcome.status === 401) {
    setStatus("", "locked");
    return show("", [[keyForm, sessionStorage.getItem(KEY) != null, refresh]]);
  }
  if (outcome instanceof Error) {
    sayNotLive(outcome.status ? sentence(outcome.message) : "The server cannot be reached.");
  } else {
    show(...outcome);
    lastAnswer = new Date();
    setStatus("Live", "live");
  }
  const pause = Math.max(LEAST_PAUSE_MS, PAUSE_FACTOR * (performance.now() - started));
  timer = setTimeout(() => document.hidden || refresh(), Math.min(pause, LONGEST_PAUSE_MS));
}

function reload() {
  if (document.body.dataset.state !== "stale") setStatus("Loading…", "loading");
  refresh();
}

addEventListener("hashchange", reload);
document.addEventListener("visibilitychange", () => document.hidden || reload());
reload();
