// Building blocks. Text only ever becomes text nodes, so users' text cannot be markup.

function el(name, properties, ...children) {
  const [tag, ...classes] = name.split(".");
  const node = Object.assign(document.createElement(tag), properties);
  node.classList.add(...classes);
  node.append(...children.flat(Infinity).filter((child) => child != null && child !== false));
  return node;
}

const note = (text) => el("p.muted", {}, text);
const notesPart = (notes) => el("div.notes", {}, notes.map(note));
const row = (...children) => el("div.row", {}, children);
const card = (title, ...children) => el("section.card", {}, el("h3", {}, title), children);
const halfCard = (title, ...children) => el("section.card.half", {}, el("h3", {}, title), children);
const chip = (...children) => el("span.chip", {}, children);
const plainText = (text) => el("pre", { tabIndex: 0 }, text);
const folded = (title, ...children) => el("details", {}, el("summary", {}, title), children);
const sectionHeading = (title, remark, ...controls) =>
  el("div.section", {}, el("h2", {}, title), remark && note(remark), row(controls));

// `name` finds the button again, to give it back the focus after its part is drawn anew.
const button = (name, text, onclick, properties) =>
  el("button", { type: "button", name, onclick, ...properties }, text);

function bar(share) {
  const fill = el("div");
  fill.style.width = `${100 * Math.min(share, 1)}%`;
  return el("div.bar", {}, fill);
}

// A column is its title, or {title, heading, wraps}. The first and those that wrap hold text.
function table(columns, rows, kind = "table") {
  const cell = (tag, content, i) => {
    const { title = columns[i], wraps = i === 0 } = columns[i];
    const node = el(wraps ? `${tag}.text` : tag, {}, content);
    node.dataset.title = title;
    return node;
  };
  const line = (tag, cells) =>
    el(
      "tr",
      {},
      cells.map((content, i) => cell(tag, content, i)),
    );
  const headings = columns.map((column) => column.heading ?? column.title ?? column);
  const body = el(
    "tbody",
    {},
    rows.map((cells) => line("td", cells)),
  );
  return el("div.scroll", {}, el(kind, {}, el("thead", {}, line("th", headings)), body));
}

// On a phone, each of its rows becomes a block.
const wideTable = (columns, rows) => table(columns, rows, "table.wide");

function tiles(entries) {
  const tile = ([name, value, detail]) =>
    el("div.card", {}, note(name), el("b", {}, value), note(detail));
  return el("div.tiles", {}, entries.filter(Boolean).map(tile));
}

function facts(entries) {
  const fact = ([name, value]) => [el("dt", {}, name), el("dd", {}, value)];
  return el("dl", {}, entries.filter(Boolean).map(fact));
}
