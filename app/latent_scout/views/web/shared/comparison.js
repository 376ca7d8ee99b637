// A study against its baseline.

const ratio = (value) => `${fixed(value, value < 1 ? 2 : 1)}×`;
// A bound is rounded down, so that it stays true.
const times = ({ value, lower_bound }) => ratio(lower_bound ? Math.floor(10 * value) / 10 : value);
const savingText = (saving) => `${saving.lower_bound ? "at least " : ""}${times(saving)}`;
const interval = ({ low, high }, format) =>
  low == null
    ? null
    : high == null
      ? `${format(low)} or more`
      : `${format(low)} to ${format(high)}`;
const chance = (p) => (p == null ? "" : p < 0.001 ? " (p < 0.001)" : ` (p = ${fixed(p, 3)})`);
const against = ({ study, baseline }, format) => `${format(study)} against ${format(baseline)}`;
const runsName = (names) =>
  names.length > 1 ? `${names[0]} and ${count(names.length - 1)} more` : names[0];

function sideNames({ studies }) {
  const [study, baseline] = [studies.study, studies.baseline].map(runsName);
  return [study, study === baseline ? `${baseline} (baseline)` : baseline];
}

function bothCurves(comparison) {
  const [study, baseline] = sideNames(comparison);
  return [
    [study, comparison.curves.study],
    [baseline, comparison.curves.baseline],
  ];
}

function headline({ verdict, saving, summary, no_interval }) {
  if (!saving) return el(verdict === "loss" ? "p.claim.loss" : "p.claim", {}, summary);
  const claim = {
    saving: "fewer decodes for the same coverage",
    loss: "a loss: the baseline needs fewer decodes",
    unclear: "no clear saving",
  }[verdict];
  const bound = saving.lower_bound && el("small", {}, "at least ");
  return el(
    "div",
    {},
    el(`p.big.${verdict}`, {}, bound, times(saving)),
    el("p.claim", {}, claim, no_interval && ", in these runs"),
  );
}

function budgets(comparison) {
  const { k, baseline_decodes, lower_bound, coverage } = comparison.saving;
  const [study, baseline] = sideNames(comparison);
  const budget = (side, name, decodes, text) =>
    el(
      `div.budget.${side}`,
      {},
      el("div.spread", {}, el("p", {}, name), el("b", {}, text)),
      bar(decodes / Math.max(k, baseline_decodes)),
    );
  const needed = lower_bound ? `over ${baseline_decodes}` : fixed(baseline_decodes, 1);
  return [
    el("h4", {}, `Decodes to find ${fixed(coverage)} labels a prompt`),
    budget("study", study, k, count(k)),
    budget("baseline", baseline, baseline_decodes, needed),
  ];
}

function evidence({ test, saving, paired, sessions, runs, solved, invalid_rate, equal_total }) {
  return facts([
    saving && ["95% interval", interval(saving, ratio) ?? "not given: see below"],
    [`Labels at k = ${test.k}`, `${signed(test.difference.mean)} a prompt${chance(test.p_value)}`],
    equal_total && [
      "At equal total decodes",
      `${against(equal_total.coverage, fixed)} labels${chance(equal_total.p_value)}`,
    ],
    solved && [`Solved at k = ${solved.k}`, against(solved, percent) + chance(solved.p_value)],
    ["Invalid decodes", against(invalid_rate, percent)],
    ["Prompts", paired ? `${count(sessions.study)}, paired` : against(sessions, count)],
    ["Independent runs", against(runs, count)],
  ]);
}

function hero(comparison) {
  const { test, saving, summary, notes } = comparison;
  if (!test) return card("Comparison", el("p", {}, summary), notes.map(note));
  return el(
    "section.card.hero",
    { ariaLabel: summary },
    el(
      "div.verdict",
      {},
      headline(comparison),
      saving && budgets(comparison),
      evidence(comparison),
    ),
    curvesFigure("coverage", bothCurves(comparison), { saving, height: 320 }),
    notes.length > 0 && notesPart(notes),
  );
}

function savingsTable(by_k) {
  const within = (text, range) => [text, range && el("small", {}, range)];
  const rows = by_k
    .filter(({ k }) => (k & (k - 1)) === 0 || k === by_k.at(-1).k)
    .map(({ k, coverage, difference, saving }) => [
      count(k),
      fixed(coverage),
      difference ? within(signed(difference.mean), interval(difference, fixed)) : "–",
      saving ? within(savingText(saving), interval(saving, ratio)) : "–",
    ]);
  return halfCard(
    "At each budget",
    table(["k", "Labels", "Difference", "Saving"], rows),
    by_k.some(({ saving }) => saving?.low != null) && note("Small figures are 95% intervals."),
  );
}

const bothSolvedCard = (curves) => solvedCard("Solved, on each side", curves);

function comparisonParts(comparison) {
  return [
    [hero, comparison],
    comparison.test && [savingsTable, comparison.by_k],
    comparison.test && [bothSolvedCard, bothCurves(comparison)],
  ];
}
