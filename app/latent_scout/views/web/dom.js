// Building blocks. Text only ever becomes text nodes, so labels and prompts cannot be markup.

function el(name, properties, ...children) {
  const [tag, ...classes] = name.split(".");
  const node = Object.assign(document.createElement(tag), properties);
  node.classList.add(...classes);
  node.append(...children.flat(Infinity).filter((child) => child != null && child !== false));
  return node;
}

const count = (value) => value.toLocaleString("en");
const plural = (value, noun) => `${count(value)} ${noun}${value === 1 ? "" : "s"}`;
const fixed = (value, digits = 2) => (value == null ? "–" : value.toFixed(digits));
const isNearAnEnd = (share) => (share > 0 && share < 0.1) || (share > 0.99 && share < 1);
const percent = (share) =>
  share == null ? "–" : `${fixed(100 * share, isNearAnEnd(share) ? 1 : 0)}%`;
const short = (text) =>
  text.length > 120 ? `${[...text.slice(0, 121)].slice(0, -1).join("")}…` : text;
const note = (text) => el("p.muted", {}, text);
const card = (title, ...children) => el("section.card", {}, el("h2", {}, title), children);
const halfCard = (title, ...children) => el("section.card.half", {}, el("h2", {}, title), children);

function bar(share) {
  const fill = el("div");
  fill.style.width = `${100 * Math.min(share, 1)}%`;
  return el("div.bar", {}, fill);
}

function table(headings, rows) {
  const line = (tag, cells) =>
    el(
      "tr",
      {},
      cells.map((cell) => el(tag, {}, cell)),
    );
  const body = el(
    "tbody",
    {},
    rows.map((row) => line("td", row)),
  );
  return el("div.scroll", {}, el("table", {}, el("thead", {}, line("th", headings)), body));
}

function tiles(entries) {
  const tile = ([name, value, detail]) =>
    el("div.card", {}, note(name), el("b", {}, value), note(detail));
  return el("div.tiles", {}, entries.map(tile));
}

// The address after # holds all that is shown, so every view can be linked to.
const address = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
const query = (values) =>
  String(
    new URLSearchParams(
      Object.entries(values).filter(([, value]) => value != null && value !== ""),
    ),
  );
const link = (text, place) => el("a", { href: `#${query(place)}` }, text);
const go = (changes) => (location.hash = query({ ...address(), ...changes }));

function field(title, name, value, properties) {
  const onchange = (event) => go({ [name]: event.target.value, offset: null });
  return el("label", {}, title, el("input", { value: value ?? "", onchange, ...properties }));
}

const roundField = (round) =>
  field("Round", "round", round, { type: "number", min: 0, placeholder: "latest" });

function pager({ total, limit, offset }, name) {
  if (total <= limit && !offset) return null;
  const last = Math.max(Math.ceil(total / limit) - 1, 0) * limit;
  const step = (text, to) =>
    el("button", { disabled: to === offset, onclick: () => go({ [name]: to || null }) }, text);
  return el(
    "div.row",
    {},
    step("First", 0),
    step("Previous", Math.max(offset - limit, 0)),
    step("Next", Math.min(offset + limit, last)),
    step("Last", last),
    note(
      `${count(Math.min(offset + 1, total))} to ${count(Math.min(offset + limit, total))} of ${count(total)}`,
    ),
  );
}

// One of the figures in views/figures/, with these rows. `chartsReady` settles once Vega has loaded.
function figure(name, rows) {
  const node = el("div.figure");
  node.dataset.figure = name;
  const draw = () => {
    if (!node.isConnected) return null;
    const spec = { ...FIGURES[name], data: { values: structuredClone(rows) }, width: "container" };
    node.style.minHeight = `${spec.height}px`;
    // `ast` interprets expressions, where the default needs eval. Level 1 logs errors, and not empty layers.
    return vegaEmbed(node, spec, {
      actions: false,
      renderer: "svg",
      ast: true,
      logLevel: 1,
      config: { view: { stroke: null } },
    });
  };
  node.drawn = chartsReady.then(draw).catch((error) => {
    node.replaceChildren(el("p.error", {}, `This figure could not be drawn: ${error.message}`));
  });
  return node;
}

// A page is a list of [draw, ...data]. Parts whose data is as before stay put, with their focus and scroll.
let shown = new Map();

function show(title, parts) {
  document.title = title ? `${short(title)} · latent-scout` : "latent-scout";
  const next = new Map();
  for (const [draw, ...data] of parts.filter(Boolean)) {
    const key = draw.name + JSON.stringify(data);
    next.set(key, shown.get(key) ?? draw(...data));
  }
  const main = document.querySelector("main");
  main.style.minHeight = `${scrollY && scrollY + innerHeight - 60}px`; // or the page jumps while figures redraw
  for (const [key, node] of shown) {
    if (next.has(key)) continue;
    node.querySelectorAll(".figure").forEach((old) => old.drawn.then((view) => view?.finalize()));
    node.remove();
  }
  [...next.values()].forEach(
    (node, i) => main.children[i] === node || main.insertBefore(node, main.children[i] ?? null),
  );
  shown = next;
}

const problem = (message) =>
  el("section.card", {}, el("p.error", { role: "alert" }, message), link("Back to the start", {}));
