// A study's sessions, to search and sort.

const MISSING_LISTED = 6;

const sessionsHeading = (remark) =>
  sectionHeading(
    "Sessions",
    remark,
    field("Search", "search", { type: "search", placeholder: "words of a prompt", maxLength: 500 }),
  );

// What the address asks of the table, as the API takes it.
const tableQuery = ({ search, sort = "oldest", descending, offset }) => ({
  search,
  sort,
  descending: String(descending) === "true",
  offset,
  limit: PAGE_SIZE,
});

// The first click on a column puts the worst sessions on top.
function sortable(title, sort, worstIsHighest, asked) {
  const active = asked.sort === sort;
  const descending = active ? !asked.descending : worstIsHighest;
  const heading = button(sort, title, () => go({ sort, descending: descending || null }));
  heading.classList.add("sort", active ? (asked.descending ? "down" : "up") : "idle");
  return { title, heading };
}

function missingLabels(missing) {
  const more = missing.length - MISSING_LISTED;
  const listed = missing.slice(0, MISSING_LISTED).map((label) => chip(short(label)));
  return [listed, more > 0 && el("small", { title: missing.join("\n") }, `+${count(more)}`)];
}

function sessionsCard(page, asked) {
  const { sessions } = page;
  if (!sessions.length) {
    const reason = asked.search ? "No prompt has all these words." : "No sessions here.";
    return el("section.card", { ariaLabel: "Sessions" }, note(reason), pager(page, "offset"));
  }
  const found = ({ declared, missing, distinct }) =>
    declared
      ? [`${declared - missing.length} of ${declared}`, bar(1 - missing.length / declared)]
      : count(distinct);
  const name = ({ excerpt, id, round }) =>
    link(excerpt?.trim() || `Session ${id}`, { session: id, round });
  const columns = [
    [sortable("Prompt", "oldest", false, asked), name],
    sessions.some(({ round }) => round) && ["Round", ({ round }) => String(round)],
    ["Labelled", ({ labelled }) => count(labelled)],
    [sortable("Invalid", "invalid_rate", true, asked), (row) => percent(row.invalid_rate)],
    [sortable("Pending", "pending", true, asked), ({ pending }) => count(pending)],
    [sortable("Coverage", "coverage", false, asked), found],
    sessions.some(({ declared }) => declared) && [
      { title: "Missing", wraps: true },
      ({ missing }) => missingLabels(missing ?? []),
    ],
  ].filter(Boolean);
  const rows = sessions.map((session) => columns.map(([, cell]) => cell(session)));
  return el(
    "section.card",
    { ariaLabel: "Sessions" },
    wideTable(
      columns.map(([column]) => column),
      rows,
    ),
    pager(page, "offset"),
  );
}
