// Numbers and prompts as text.

const count = (value) => value.toLocaleString("en");
const plural = (value, noun) => `${count(value)} ${noun}${value === 1 ? "" : "s"}`;
const fixed = (value, digits = 2) => (value == null ? "–" : value.toFixed(digits));
const signed = (value) => `${value > 0 ? "+" : ""}${fixed(value)}`;
const isNearAnEnd = (share) => (share > 0 && share < 0.1) || (share > 0.99 && share < 1);
const percent = (share) =>
  share == null ? "–" : `${fixed(100 * share, isNearAnEnd(share) ? 1 : 0)}%`;
const when = (seconds) =>
  new Date(1000 * seconds).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });

// A cut can split a surrogate pair, so the character at the cut goes too.
const short = (text) =>
  text.length > 120 ? `${[...text.slice(0, 121)].slice(0, -1).join("")}…` : text;
// The end of a text, from the start of a line or a word where one is near.
const ending = (text) =>
  text.length > 120
    ? `…${[...text.slice(-121)]
        .slice(1)
        .join("")
        .replace(/^.{0,60}\n\s*|^\S{0,20}\s+/, "")}`
    : text;

const messageText = (message) =>
  typeof message.content === "string" ? message.content : JSON.stringify(message, null, 1);
const promptTexts = (prompt) =>
  Array.isArray(prompt) ? prompt.map(messageText) : [String(prompt ?? "")];

// Prompts tend to share their start, so a session goes by the end of its prompt.
const sessionName = ({ prompt, id }) =>
  ending(promptTexts(prompt).at(-1)?.trim() ?? "") || `Session ${id}`;
