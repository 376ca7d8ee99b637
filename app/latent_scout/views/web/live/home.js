// The first page: the studies, under the saving of the newest.

// The iid study of the same size whose name, and then number of sessions, is most alike.
function likelyBaseline(study, studies) {
  if (study.method === "iid" || !study.labels_received) return null;
  const words = new Set(study.name.split(/[._-]/));
  const likeness = ({ name }) => name.split(/[._-]/).filter((word) => words.has(word)).length;
  const candidates = studies.filter(({ method, dim }) => method === "iid" && dim === study.dim);
  const gap = ({ sessions }) => Math.abs(sessions - study.sessions);
  return candidates.sort((a, b) => likeness(b) - likeness(a) || gap(a) - gap(b))[0]?.name;
}

// Of the newest studies, guided ones first, one that shares its prompts with an iid study.
async function headlineParts(read, studies, place) {
  const ranked = studies
    .filter((study) => likelyBaseline(study, studies))
    .sort((a, b) => (b.method === "guided") - (a.method === "guided"));
  for (const study of ranked.slice(0, 3)) {
    const sides = { study: study.name, baseline: likelyBaseline(study, studies) };
    const comparison = await orProblem(read("compare", sides), place);
    if (comparison.paired)
      return [
        [featured, sides],
        [hero, comparison],
      ];
  }
  return [];
}

const featured = (sides) => el("h1", {}, link(`${sides.study} against ${sides.baseline}`, sides));

function welcome() {
  const example = `from latent_scout_client import Client


def generate(prompts, z):  # your model: a strategy's label for each row of z
    return ["loop" if row[0] < 1 else "recursion" for row in z]


with Client("${location.origin}${location.pathname.replace(/\/$/, "")}") as scout:
    prompts = ["add a list of numbers", "reverse a string"]
    scout.study("my-run").explore(prompts, generate, mu=[0, 0], std=1, budget=16)`;
  return card(
    "No studies yet",
    el("p", {}, "Run this in Python, and its study appears here."),
    el("pre.whole", {}, example),
    sessionStorage.getItem(KEY) != null &&
      note("First set LATENT_SCOUT_API_KEY to this server's key."),
    note(["For a trained model's example, run ", el("code", {}, "latent-scout demo"), "."]),
  );
}

function studiesCard(page) {
  const rows = page.studies.map((study) => {
    const baseline = likelyBaseline(study, page.studies);
    return [
      link(study.name, { study: study.name }),
      study.method ?? "–",
      ...[study.dim, study.sessions, study.labels_received].map(count),
      when(study.updated),
      baseline ? link(baseline, { study: study.name, baseline }) : null,
    ];
  });
  const columns = ["Study", "Method", "d", "Sessions", "Labelled", "Updated"];
  return card(
    "Studies",
    wideTable([...columns, { title: "Compare with", wraps: true }], rows),
    pager(page, "studies"),
  );
}

function allSessionsCard(page) {
  const rows = page.sessions.map((session) => [
    link(sessionName(session), { session: session.id }),
    session.study ?? "–",
    ...["labelled", "invalid", "pending", "distinct"].map((name) => count(session.coverage[name])),
  ]);
  const columns = ["Prompt", "Study", "Labelled", "Invalid", "Pending", "Coverage"];
  return card("All sessions", wideTable(columns, rows), pager(page, "offset"));
}

async function homePage(read, place) {
  const [page, sessions] = await Promise.all([
    read("studies", { order: "newest", offset: place.studies }),
    read("sessions", { limit: PAGE_SIZE, offset: place.offset }),
  ]);
  // A session with no study can be reached from here alone.
  const inStudies = page.studies.reduce((sum, study) => sum + study.sessions, 0);
  const parts = [
    ...(await headlineParts(read, page.studies, place)),
    page.total ? [studiesCard, page] : [welcome],
    sessions.total > inStudies && [allSessionsCard, sessions],
  ];
  return ["", parts];
}
