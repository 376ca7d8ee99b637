// The figures of views/figures/, filled with rows. `chartsReady` settles once Vega has loaded.

const LONGEST_LEGEND = 20;
const EMBEDDING = {
  actions: false,
  renderer: "svg",
  ast: true, // interprets expressions, where the default needs eval
  logLevel: 1, // errors, and not empty layers
  config: { background: null, view: { stroke: null } },
  // Vega's legends do not wrap on a phone, and an empty one collapses its figure.
  patch: (spec) => ({ ...spec, legends: [] }),
};

function legendOf(colour) {
  const entry = (name) => {
    const swatch = el("i");
    swatch.style.background = colour(name);
    return el("span", {}, swatch, short(String(name)));
  };
  const names = colour.domain();
  const more = names.length - LONGEST_LEGEND;
  return [...names.slice(0, LONGEST_LEGEND).map(entry), more > 0 ? `and ${count(more)} more` : ""];
}

function figure(name, rows, { legend, onpick, height } = {}) {
  const [key, plot] = [el("div.legend", { hidden: !legend }), el("div.plot")];
  const node = el("div.figure", {}, key, plot);
  const draw = async () => {
    if (!node.isConnected) return null;
    const spec = { ...FIGURES[name], data: { values: structuredClone(rows) }, width: "container" };
    spec.height = height ?? spec.height;
    plot.style.minHeight = `${spec.height}px`;
    const drawn = await vegaEmbed(plot, spec, EMBEDDING);
    if (legend) key.append(...legendOf(drawn.view.scale("color")));
    if (onpick)
      drawn.view.addEventListener("click", (_, mark) => mark?.datum && onpick(mark.datum));
    return drawn;
  };
  node.classList.toggle("pickable", Boolean(onpick));
  node.drawn = chartsReady.then(draw).catch((error) => {
    node.replaceChildren(el("p.error", {}, `This figure could not be drawn: ${error.message}`));
  });
  return node;
}

// `curves` is a list of [name, points]. A comparison's `saving` is marked on them.
function curvesFigure(kind, curves, { saving, height = 230 } = {}) {
  const rows = curves.flatMap(([name, points]) => points.map((point) => ({ name, ...point })));
  const lengths = curves.map(([, points]) => points.at(-1)?.k).filter(Boolean);
  const lopsided = Math.max(...lengths) > 4 * Math.min(...lengths);
  const options = { legend: curves.length > 1, height };
  return figure(lopsided ? `${kind}Log` : kind, saving ? [...rows, saving] : rows, options);
}
