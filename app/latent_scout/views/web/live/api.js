// Reading the API, and putting its refusals in words.

const KEY = "latent-scout-key";

async function get(signal, path, values = {}) {
  const key = sessionStorage.getItem(KEY);
  const headers = key ? { Authorization: `Bearer ${key}` } : {};
  const reply = await fetch(`v1/${path}?${query(values)}`, { headers, signal });
  if (reply.ok) return reply.json();
  const { detail = `The server answered ${reply.status}`, field } = await reply
    .json()
    .catch(() => ({})); // a proxy's own page
  throw Object.assign(new Error(detail), { status: reply.status, field });
}

const isRefusal = ({ status }) => status >= 400 && status < 500 && ![408, 429].includes(status);

function sentence(text) {
  return `${text[0].toUpperCase()}${text.slice(1)}${text.endsWith(".") ? "" : "."}`;
}

function reasonOf({ status, field, message }, name, place) {
  const isAbsent = status === 404;
  if (name === "k") return "The saving needs a whole number of decodes, from 1 to 4,096.";
  if (name === "round" || name === "baseline_round") {
    if (!isAbsent) return "A round is a whole number, from 0 up.";
    const follows = place.baseline.length > 0 && place.baseline_round == null;
    const hint = follows ? " The baseline is at the same round, unless you give it its own." : "";
    return sentence(message.replace(`${field}: `, "")) + hint;
  }
  if (name === "study" || name === "baseline") {
    const names = place[name];
    if (!isAbsent) return "That is not the name of a study, or one side has too many runs.";
    return names.length > 1
      ? `One of these studies does not exist: ${names.join(", ")}.`
      : `There is no study called “${names[0]}”.`;
  }
  if (place.session && isAbsent) return "There is no such session. It may have been deleted.";
  return name || isAbsent ? "Nothing is at this address." : sentence(message);
}

// For each field that the API may refuse: the way out, and what that drops from the address.
const EXITS = {
  k: ["Clear it", "k"],
  round: ["Show the latest round", "round", "baseline_round"],
  baseline_round: ["Clear the baseline's round", "baseline_round"],
  baseline: ["Clear the baseline", "baseline", "baseline_round", "k"],
};

function problemOf(error, place) {
  const name = error.field?.replace(/\[.*/, "");
  const [exit, ...dropped] = EXITS[name] ?? ["See all studies", ...Object.keys(place)];
  const to = Object.fromEntries(Object.entries(place).filter(([key]) => !dropped.includes(key)));
  return { reason: reasonOf(error, name, place), exit, to };
}

// For a part that the rest of its page can do without.
const orProblem = (request, place) =>
  request.catch((error) => {
    if (!isRefusal(error) || error.status === 401) throw error;
    return { problem: problemOf(error, place) };
  });

const problemCard = ({ reason, exit, to }) =>
  el("section.card", {}, el("p.error", { role: "alert" }, reason), link(exit, to));

function keyForm(refused, submit) {
  const input = el("input", {
    type: "password",
    required: true,
    pattern: "\\s*[!-~]+\\s*",
    title: "Printable ASCII, with no spaces",
  });
  const onsubmit = (event) => {
    event.preventDefault();
    sessionStorage.setItem(KEY, input.value.trim());
    submit();
  };
  setTimeout(() => input.focus());
  return card(
    "This server needs its API key",
    el("form.row", { onsubmit }, el("label", {}, "API key", input), el("button", {}, "Open")),
    refused && el("p.error", { role: "alert" }, "The server refused that key."),
    note("It is the value of LATENT_SCOUT_API_KEY. This tab keeps it until it closes."),
  );
}
