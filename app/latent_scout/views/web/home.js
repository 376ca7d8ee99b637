// The parts that only the live dashboard has: the list of studies, and the controls.

// The iid study of the same size whose name is most alike.
function likelyBaseline(study, studies) {
  if (study.method === "iid") return null;
  const words = new Set(study.name.split(/[._-]/));
  const likeness = ({ name }) => name.split(/[._-]/).filter((word) => words.has(word)).length;
  const candidates = studies.filter(({ method, dim }) => method === "iid" && dim === study.dim);
  return candidates.sort((a, b) => likeness(b) - likeness(a) || b.updated - a.updated)[0]?.name;
}

function welcome() {
  const example = `from latent_scout_client import Client

study = Client("${location.origin}${location.pathname.replace(/\/$/, "")}").study("my-run")
draw = study.next(prompts, mu=mu, logvar=logvar, n=8)
study.label(draw, labels)  # one for each row of draw.z`;
  return card(
    "No studies yet",
    el("p", {}, "Run latent-scout demo to see an example, or start one of your own:"),
    el("pre", {}, example),
  );
}

const featured = (study, baseline) =>
  el("h1", {}, link(`${study} against ${baseline}`, { study, baseline }));

function studiesCard(page) {
  const rows = page.studies.map((study) => {
    const baseline = likelyBaseline(study, page.studies);
    return [
      link(study.name, { study: study.name }),
      study.method ?? "–",
      ...[study.dim, study.sessions, study.labels_received].map(count),
      new Date(1000 * study.updated).toLocaleString(),
      baseline ? link(`against ${baseline}`, { study: study.name, baseline }) : "",
    ];
  });
  return card(
    "Studies",
    table(["Study", "Method", "d", "Sessions", "Labels", "Updated", "Compare"], rows),
    pager(page, "studies"),
  );
}

const sessionsCard = (page) =>
  card("Sessions", sessionsTable(page.sessions), pager(page, "offset"));
const promptFinder = (prompt) =>
  el(
    "div.row",
    {},
    field("Find a prompt", "prompt", prompt, { type: "search", placeholder: "its exact text" }),
  );
const roundPicker = (round) => el("div.row", {}, roundField(round));

function studyHeading({ study, baseline, k, round }, names) {
  const options = [...new Set(["", ...names, baseline ?? ""])].map((name) =>
    el("option", { value: name, selected: name === baseline }, name || "none"),
  );
  const choice = el(
    "select",
    { onchange: (event) => go({ baseline: event.target.value }) },
    options,
  );
  return el(
    "div.row.spread",
    {},
    el("h1", {}, study),
    el(
      "div.row",
      {},
      el("label", {}, "Baseline", choice),
      baseline != null &&
        field("Saving at k", "k", k, { type: "number", min: 1, placeholder: "auto" }),
      roundField(round),
    ),
  );
}

function keyForm(refused, submit) {
  const input = el("input", {
    type: "password",
    required: true,
    pattern: "\\s*[!-~]+\\s*",
    title: "Printable ASCII, with no spaces",
  });
  const onsubmit = (event) => {
    event.preventDefault();
    submit(input.value.trim());
  };
  setTimeout(() => input.focus());
  return card(
    "This server needs its API key",
    el("form.row", { onsubmit }, el("label", {}, "API key", input), el("button", {}, "Open")),
    refused && el("p.error", { role: "alert" }, "The server refused that key."),
    note("It is the value of LATENT_SCOUT_API_KEY. This tab keeps it until it closes."),
  );
}
