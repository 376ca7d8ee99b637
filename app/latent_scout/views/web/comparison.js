// A study against its baseline.

// A bound is rounded down, so that it stays true.
const times = ({ value, lower_bound }) =>
  `${fixed(lower_bound ? Math.floor(10 * value) / 10 : value, 1)}×`;
const interval = ({ low, high }, digits) =>
  low == null
    ? "–"
    : high == null
      ? `${fixed(low, digits)} or more`
      : `${fixed(low, digits)} to ${fixed(high, digits)}`;
const signed = (value) => `${value > 0 ? "+" : ""}${fixed(value)}`;

function curvesFigure(curves, saving) {
  const rows = curves.flatMap(([name, points]) => points.map((point) => ({ name, ...point })));
  const lengths = curves.map(([, points]) => points.at(-1).k);
  const lopsided = Math.max(...lengths) > 4 * Math.min(...lengths);
  return figure(lopsided ? "logCurves" : "curves", saving ? [...rows, saving] : rows);
}

function claim(saving) {
  if (saving.low > 1) return "fewer decodes for the same coverage";
  if (saving.high != null && saving.high < 1) return "a loss: the baseline needs fewer decodes";
  return saving.low == null ? "from too few prompts for an interval" : "no clear saving";
}

function budgets({ study, baseline, saving }) {
  const most = Math.max(saving.k, saving.baseline_decodes);
  const budget = (side, name, decodes, text) =>
    el(
      `div.budget.${side}`,
      {},
      el("div.row.spread", {}, el("p", {}, name), el("b", {}, text)),
      bar(decodes / most),
    );
  const needed = saving.lower_bound
    ? `over ${saving.baseline_decodes}`
    : fixed(saving.baseline_decodes, 1);
  return [
    el("h3", {}, `Decodes to find ${fixed(saving.coverage)} labels a prompt`),
    budget("study", study, saving.k, count(saving.k)),
    budget("baseline", baseline, saving.baseline_decodes, needed),
  ];
}

function evidence({ test, saving, paired, sessions, invalid_rate }) {
  const prompts = paired
    ? `Paired on ${plural(sessions.study, "prompt")}`
    : `${count(sessions.study)} prompts against ${count(sessions.baseline)}`;
  const p =
    test.p_value == null
      ? ""
      : ` (${test.name} p ${test.p_value < 0.001 ? "< 0.001" : `= ${fixed(test.p_value, 3)}`})`;
  return [
    saving.low == null ? "" : `95% interval: ${interval(saving, 1)}.`,
    `${prompts}: ${signed(test.difference.mean)} labels at k = ${test.k}${p}.`,
    `Invalid decodes: ${percent(invalid_rate.study)} against ${percent(invalid_rate.baseline)}.`,
  ].join(" ");
}

function hero(comparison) {
  const { study, baseline, saving, curves, summary, notes } = comparison;
  if (!saving) return card("Comparison", el("p", {}, summary), notes.map(note));
  const big = el(
    saving.low > 1 ? "p.big.win" : "p.big",
    {},
    saving.lower_bound && el("small", {}, "at least "),
    times(saving),
  );
  const names = study === baseline ? [study, `${baseline} (baseline)`] : [study, baseline];
  return el(
    "section.card.hero",
    { ariaLabel: summary },
    el(
      "div.verdict",
      {},
      el("div", {}, big, el("p.claim", {}, claim(saving))),
      budgets(comparison),
      note(evidence(comparison)),
      notes.map(note),
    ),
    curvesFigure(
      [
        [names[0], curves.study],
        [names[1], curves.baseline],
      ],
      saving,
    ),
  );
}

function savingsTable({ by_k }) {
  const rows = by_k
    .filter(({ k }) => (k & (k - 1)) === 0 || k === by_k.at(-1).k)
    .map(({ k, coverage, difference, saving }) => [
      count(k),
      fixed(coverage),
      difference ? signed(difference.mean) : "–",
      difference ? interval(difference, 2) : "–",
      saving ? `${saving.lower_bound ? "at least " : ""}${times(saving)}` : "–",
      saving ? interval(saving, 1) : "–",
    ]);
  return card(
    "At each budget",
    table(
      ["Decodes, k", "Labels found", "Over the baseline", "95% interval", "Saving", "95% interval"],
      rows,
    ),
  );
}
