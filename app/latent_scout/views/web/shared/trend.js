// A study over its rounds.

const MEASURES = [
  { name: "coverage", title: "Labels a prompt", format: fixed, kind: "countTrend", sign: 1 },
  { name: "solved", title: "Solved", format: percent, kind: "shareTrend", sign: 1 },
  { name: "invalid_rate", title: "Invalid", format: percent, kind: "shareTrend", sign: -1 },
];

// Of the rounds that most of their sessions finished. `sign` is -1 where less is better.
function bestAndLatest(rounds, name, sign = 1) {
  const whole = rounds.filter((round) => round.common && round[name] != null);
  const better = (best, round) => (sign * round[name] >= sign * best[name] ? round : best);
  return whole.length ? [whole.reduce(better), whole.at(-1)] : [];
}

function trendPanel({ name, title, format, kind, sign }, rounds, chosen, onpick) {
  const rows = rounds.map((round) => ({
    ...round,
    value: round[name],
    chosen: round.round <= chosen && chosen <= round.last_round,
  }));
  const [best, latest] = bestAndLatest(rounds, name, sign);
  const past = best !== latest && `; best ${format(best[name])} in round ${best.round}`;
  return el(
    "div",
    {},
    el("h3", {}, title),
    latest && note([el("b", {}, format(latest[name])), ` in round ${latest.round}`, past]),
    figure(kind, rows, { onpick }),
  );
}

// `chosen` is the round on view. A saved report holds one round, so it has no `pick`.
function trendCard({ rounds }, chosen, pick) {
  const onpick = pick && (({ round }) => round != null && pick(round));
  const panels = MEASURES.map((measure) => trendPanel(measure, rounds, chosen ?? NaN, onpick));
  return el("section.card.trend", { ariaLabel: "Over rounds" }, panels);
}

function trendParts(trend, chosen, pick) {
  if (trend.rounds.length < 2 || !trend.k) return [];
  const remarks = [
    `Labels and solved count each prompt's first ${plural(trend.k, "decode")}.`,
    trend.rounds.some(({ common, sessions }) => sessions && !common) &&
      "A hollow point is a round that many prompts have not finished.",
    pick && "Click a round to open it.",
  ];
  return [
    [sectionHeading, "Over rounds", remarks.filter(Boolean).join(" ")],
    [trendCard, trend, chosen, pick],
  ];
}
