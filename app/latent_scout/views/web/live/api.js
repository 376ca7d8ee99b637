// Reading the API, and putting its refusals in words.

const KEY = "latent-scout-key";
const A_ROUND = "A round is a whole number, from 0 up.";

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

// Why a request was refused, and the way out: what to call it, and the address that it leads to.
function problemOf({ status, field, message }, place) {
  const own = sentence(message.replace(`${field}: `, "").replace(/ GET \/v1.*/, ""));
  const without = (...names) => ({ ...place, ...Object.fromEntries(names.map((n) => [n, null])) });
  const [isAbsent, name] = [status === 404, field?.replace(/\[.*/, "")];
  const unknown = (names) =>
    names.length > 1
      ? `One of these studies does not exist: ${names.join(", ")}.`
      : `There is no study called “${names[0]}”.`;
  const [reason, exit, to] =
    {
      round: [
        isAbsent ? own : A_ROUND,
        "Show the latest round",
        without("round", "baseline_round"),
      ],
      baseline_round: [isAbsent ? own : A_ROUND, "Clear the baseline's round", without(name)],
      k: [
        "The saving needs a whole number of decodes, from 1 to 4,096.",
        "Clear it",
        without(name),
      ],
      baseline: [
        isAbsent ? unknown(place.baseline) : own,
        "Clear the baseline",
        without(name, "k", "baseline_round"),
      ],
      study: [isAbsent ? unknown(place.study) : own, "See all studies", {}],
    }[name] ??
    (place.session
      ? [own, "See all studies", {}]
      : [
          "This address asks for something that the page does not have.",
          "Start again",
          { study: place.study[0] },
        ]);
  return { reason, exit, to };
}

// For a part that the rest of its page can do without.
const orProblem = (request, place) =>
  request.catch((error) => {
    if (!isRefusal(error) || error.status === 401) throw error;
    return { problem: problemOf(error, place) };
  });

const problemCard = ({ reason, exit, to }) =>
  el("section.card", {}, el("p.error", { role: "alert" }, reason), exit && link(exit, to));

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
