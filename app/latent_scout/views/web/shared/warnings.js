// What a reader should see first, if a run went wrong.

const COLLAPSED_SHARE = 0.6; // of the best round's coverage
const FEWEST_SESSIONS = 8; // in a round, or luck alone would raise the warning
const MOSTLY_INVALID = 0.5;

function collapse({ rounds }) {
  const large = rounds.filter(({ sessions }) => sessions >= FEWEST_SESSIONS);
  const [best, latest] = bestAndLatest(large, "coverage");
  if (!best || latest.coverage >= COLLAPSED_SHARE * best.coverage) return null;
  const [from, to] = [best, latest].map((at) => `${fixed(at.coverage)} in round ${at.round}`);
  return ["Coverage has fallen.", `Labels a prompt went from ${from} to ${to}.`];
}

function warningsOf({ diagnosis, invalid_rate, similar_labels: [alike] }, trend) {
  return [
    collapse(trend),
    invalid_rate > MOSTLY_INVALID && [
      "Most decodes are invalid.",
      `The rate is ${percent(invalid_rate)}. Sort the sessions by it, and open one.`,
    ],
    diagnosis.depends_on_latent === false && [
      "Labels do not seem to depend on the latent.",
      "No sampler can then do better than iid. See the diagnosis below.",
    ],
    alike && [
      "Some labels look like one.",
      `“${short(alike.labels[0])}” and “${short(alike.labels[1])}” count as two strategies.`,
    ],
  ].filter(Boolean);
}

function warningsCard(warnings) {
  const line = ([what, detail]) => el("p", {}, el("b", {}, what), " ", detail);
  return el("section.card.warning", { ariaLabel: "Warnings" }, warnings.map(line));
}

function similarLabelsCard(groups, renames) {
  const spelling = (counts) => (label, i) => chip(short(label), el("small", {}, count(counts[i])));
  return card(
    "Labels that look like one",
    el(
      "div.scroll.short",
      {},
      groups.map(({ labels, counts }) => row(labels.map(spelling(counts)))),
    ),
    note("Each spelling counts as a strategy, which overstates coverage. To merge them:"),
    plainText(`study.relabel(${JSON.stringify(renames)})`),
  );
}
