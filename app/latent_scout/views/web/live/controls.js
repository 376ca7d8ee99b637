// Choosing a round, and what to compare.

const roundField = () => field("Round", "round", { type: "number", min: 0, placeholder: "latest" });
const pickRound = (round) => go({ round });

// Rounds may have gaps, so the arrows step through those that exist.
function neighbours({ rounds }, round) {
  const numbers = rounds.map((entry) => entry.round);
  return [numbers.findLast((other) => other < round), numbers.find((other) => other > round)];
}

function liveStudyHeading(about, hasRounds, [before, after]) {
  const step = (ariaLabel, arrow, to) =>
    button(ariaLabel, arrow, () => pickRound(to), { ariaLabel, disabled: to == null });
  const controls = hasRounds && [
    roundField(),
    step("Earlier", "‹", before),
    step("Later", "›", after),
  ];
  return studyHeading(...about, controls);
}

const liveSessionHeading = (about, hasRounds) => sessionHeading(about, hasRounds && roundField());
const bareHeading = (title) => el("div.spread", {}, el("h1", {}, title), roundField());

function choice(name, ariaLabel, [blank, ...names], chosen, choose) {
  const options = [...new Set(["", ...names, chosen])].map((value) =>
    el("option", { value, selected: value === chosen }, value || blank),
  );
  const onchange = ({ target }) => choose(target.value);
  return el("select", { name, ariaLabel, onchange }, options);
}

// A side's runs after its first, and a way to add one.
function moreRuns(side, runs, free) {
  const remove = (run) =>
    button(`${side} ${run}`, "×", () => go({ [side]: runs.filter((other) => other !== run) }), {
      ariaLabel: `Remove ${run}`,
    });
  const add = (run) => go({ [side]: [...runs, run] });
  return [
    runs.slice(1).map((run) => chip(run, remove(run))),
    free.length > 0 &&
      choice(`add ${side}`, `Add a run to the ${side}`, ["Add a run…", ...free], "", add),
  ];
}

// A study with several rounds may be its own baseline, and then starts from `firstRound`.
function comparisonControls({ study, baseline }, names, firstRound) {
  const free = names.filter((name) => ![...study, ...baseline].includes(name));
  const offered = names.filter(
    (name) => !study.includes(name) || (firstRound != null && name === study[0]),
  );
  const choose = (name) =>
    go({
      study: name && name !== study[0] ? study : study[0],
      baseline: name,
      baseline_round: name === study[0] ? firstRound : null,
      k: null,
    });
  const first = choice("baseline", "Baseline", ["none", ...offered], baseline[0] ?? "", choose);
  if (!baseline.length) return row(el("label", {}, "Compare with", first));
  return el(
    "section.card.controls",
    { ariaLabel: "What to compare" },
    row(el("span.side", {}, "Study"), chip(study[0]), moreRuns("study", study, free)),
    field("Saving at k", "k", { type: "number", min: 1, placeholder: "auto" }),
    row(el("span.side.baseline", {}, "Baseline"), first, moreRuns("baseline", baseline, free)),
    field("Baseline's round", "baseline_round", { type: "number", min: 0, placeholder: "same" }),
  );
}
