// The address after # holds all that is shown, so every view can be linked to.

const TYPING_PAUSE_MS = 350;
const PAGE_SIZE = 25;

// `study` and `baseline` are lists, since each side of a comparison may be several runs.
function address(hash = location.hash) {
  const given = new URLSearchParams(hash.slice(1));
  const runs = (side) => given.getAll(side).filter(Boolean);
  const values = Object.fromEntries([...given].filter(([, value]) => value));
  return { ...values, study: runs("study"), baseline: runs("baseline") };
}

function query(values) {
  const pairs = Object.entries(values).flatMap(([name, value]) =>
    [value].flat().map((one) => [name, one]),
  );
  return String(new URLSearchParams(pairs.filter(([, value]) => value != null && value !== "")));
}

const link = (text, place) => el("a", { href: `#${query(place)}` }, text);
const go = (changes) => (location.hash = query({ ...address(), offset: null, ...changes }));

// Each input is made once, so that no refresh can take away what is being typed.
const inputs = new Map();

function newInput(name, properties) {
  const input = el("input", { name, value: address()[name] ?? "", ...properties });
  input.oninput = () => {
    clearTimeout(input.typing);
    input.typing = setTimeout(() => {
      input.typing = null;
      if (input.isConnected) go({ [name]: input.value });
    }, TYPING_PAUSE_MS);
  };
  return input;
}

function field(title, name, properties) {
  if (!inputs.has(name)) inputs.set(name, newInput(name, properties));
  return el("label", {}, title, inputs.get(name));
}

// The way back from a session keeps the study's round, search, order and page.
let lastPlace = address(address().session ? "" : location.hash);

addEventListener("hashchange", ({ oldURL }) => {
  const [before, now] = [address(new URL(oldURL).hash), address()];
  if (before.session !== now.session || before.study[0] !== now.study[0]) scrollTo(0, 0);
  if (!now.session) lastPlace = now;
  for (const [name, input] of inputs) {
    if (!input.typing && input.value !== (now[name] ?? "")) input.value = now[name] ?? "";
  }
});

function pager({ total, limit, offset }, name) {
  if (total <= limit && !offset) return null;
  const last = Math.max(Math.ceil(total / limit) - 1, 0) * limit;
  const step = (text, to) =>
    button(name + text, text, () => go({ [name]: to || null }), { disabled: to === offset });
  const [from, to] = [offset + 1, offset + limit].map((place) => count(Math.min(place, total)));
  return row(
    step("First", 0),
    step("Previous", Math.max(offset - limit, 0)),
    step("Next", Math.min(offset + limit, last)),
    step("Last", last),
    note(`${from} to ${to} of ${count(total)}`),
  );
}
