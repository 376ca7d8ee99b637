// What a study's and a session's page read, and the parts that they make of it.

async function studyPage(read, place) {
  const { study, baseline, k, round, baseline_round } = place;
  const [path, asked] = [`studies/${encodeURIComponent(study[0])}`, tableQuery(place)];
  const optional = (...request) => orProblem(read(...request), place);
  const [report, comparison, sessions, trend, all] = await Promise.all([
    optional(path, { round }),
    baseline.length > 0 && optional("compare", { study, baseline, k, round, baseline_round }),
    optional(`${path}/sessions`, { round, ...asked }),
    read(`${path}/trend`),
    read("studies", { order: "newest", limit: 1000 }),
  ]);
  if (report.problem) {
    const parts = [
      [bareHeading, study[0]],
      [problemCard, report.problem],
    ];
    return [study[0], [...parts, ...trendParts(trend, null, pickRound)]];
  }
  const names = all.studies.map(({ name }) => name);
  const firstRound = trend.rounds.length > 1 ? trend.rounds[0].round : null;
  const comparing = [
    (comparison || names.length > 1 || firstRound != null) && [
      comparisonControls,
      { study, baseline },
      names,
      firstRound,
    ],
    ...(comparison.problem
      ? [[problemCard, comparison.problem]]
      : comparison
        ? comparisonParts(comparison)
        : []),
  ];
  const table = [
    [sessionsHeading],
    sessions.problem ? [problemCard, sessions.problem] : [sessionsCard, sessions, asked],
  ];
  const hasRounds = firstRound != null || round != null;
  const heading = [
    liveStudyHeading,
    aboutStudy(report),
    hasRounds,
    neighbours(trend, onlyRound(report) ?? Infinity),
  ];
  return [
    study[0],
    [heading, ...studyParts({ report, trend, comparison }, comparing, table, pickRound)],
  ];
}

async function sessionPage(read, place) {
  const path = `sessions/${encodeURIComponent(place.session)}`;
  const session = await read(path);
  // One round for every request, though the session may move on between them.
  const round = place.round ?? session.round;
  const [coverage, latents, outputs, credit] = await Promise.all(
    ["coverage", "latents", "outputs", "credit"].map((part) =>
      orProblem(read(`${path}/${part}`, { round }), place),
    ),
  );
  const back = lastPlace.study[0] === session.study ? lastPlace : { study: session.study };
  const about = aboutSession(session, round, back);
  const problem = coverage.problem ?? latents.problem ?? outputs.problem;
  const parts = problem
    ? [[problemCard, problem]]
    : sessionParts({ session, coverage, latents, outputs, credit });
  return [
    about.name,
    [[liveSessionHeading, about, session.round > 0 || problem != null], ...parts],
  ];
}
