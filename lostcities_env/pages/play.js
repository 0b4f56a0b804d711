"use strict";
// Shows the state that the server sends, and offers the moves that it lists. It knows no rules.
const me = data.seat;
const slots = data.rules.hand_size;
let state = null;
let picked = null; // a slot of the hand
let hinted = null; // an action
let roundsSeen = 0; // the rounds whose score sheet has been put away
let busy = false;
let message = "";

const roundEnd = () => state.roundEnds[state.done ? state.roundEnds.length - 1 : roundsSeen];
const isDrawing = () => state.moves.some((move) => move.slot === null);
const openMoves = () => (busy || roundEnd() ? [] : state.moves.filter((move) => move.slot === picked));

async function ask(path, body) {
  const options = body && { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  const response = await fetch(path, options).catch(() => {
    throw new Error("The program that serves this game has stopped.");
  });
  const answer = await response.json();
  if (!response.ok) throw new Error(`${answer.error[0].toUpperCase()}${answer.error.slice(1)}.`);
  return answer;
}

// One request at a time. After a refusal the page catches up with the game, as another tab may have moved.
async function attempt(work) {
  if (busy) return;
  [busy, message] = [true, ""];
  show();
  try {
    await work();
  } catch (error) {
    [message, picked] = [error.message, null];
    state = await ask("/state").catch(() => state);
  }
  busy = false;
  show();
}

const send = (action) => attempt(async () => {
  state = await ask("/move", { action, step: state.step });
  picked = hinted = null;
});

const askForHint = () => attempt(async () => {
  ({ action: hinted, text: message } = await ask("/hint", {}));
  picked = state.moves.find((move) => move.action === hinted)?.slot ?? null;
});

const openReview = () => attempt(async () => {
  const watch = setInterval(async () => {
    const { reviewed } = await ask("/state");
    byId("message").textContent = `Reviewing the moves: ${Math.round(100 * reviewed)}%`;
  }, 400);
  await ask("/review", {}).finally(() => clearInterval(watch));
  location.href = "/review";
});

function pick(slot) {
  if (!state.moves.some((move) => move.slot === slot) || busy || roundEnd()) return;
  picked = slot;
  show();
}

function offers() {
  const offered = {};
  for (const { slot } of busy || roundEnd() || isDrawing() ? [] : state.moves) {
    const take = () => pick(slot);
    offered[`card-${slot}`] = { take, label: card(state.table.seats[me].hand[slot]).title, classes: slot === picked ? "picked" : "" };
  }
  for (const { action, place, text } of openMoves()) {
    offered[place] = { take: () => send(action), label: text, badge: text.split(" ")[0], classes: action === hinted ? "hinted" : "" };
  }
  return offered;
}

function prompt(end) {
  if (!end) {
    if (busy) return "\u2026";
    if (isDrawing()) return "Draw a card";
    if (picked === null) return `${stageOf(state.table)}: choose a card`;
    return openMoves().length > 1 ? "Play it, or discard it" : "It does not fit, so it can only be discarded";
  }
  const points = state.done ? end.table.seats.map((side) => side.total) : end.sheet.seats.map((side) => sum(side.points));
  const [own, other] = [points[me], points[1 - me]];
  const verdict = own === other ? "You draw" : own > other ? "You win" : "You lose";
  return `${verdict}${state.done ? "" : ` round ${end.sheet.round + 1}`}, ${own} to ${other}`;
}

function showSheets() {
  const sheets = state.roundEnds.map((end) => end.sheet);
  const sections = sheets.map((sheet) =>
    make("section", "", make("h2", "", `Score sheet of round ${sheet.round + 1}`), scoreSheet(sheets.slice(0, sheet.round + 1), me)));
  const isNew = sections.length > byId("sheets").children.length;
  byId("sheets").replaceChildren(...sections.reverse());
  if (isNew && roundEnd()) sections[0].scrollIntoView({ block: "nearest" });
}

function show() {
  const [end, focused] = [roundEnd(), document.activeElement.id];
  const { table, lastMove } = end ?? state;
  drawTable(table, me, false, offers());
  showSheets();
  byId("last-move").replaceChildren(...(lastMove ? [nameOf(1 - me), ` ${lastMove}`] : []));
  byId("prompt").textContent = prompt(end);
  byId("message").textContent = message || state.notice || (state.done ? `Saved as ${state.saved}` : "");
  byId("hint").hidden = Boolean(end);
  byId("next").hidden = !end || state.done;
  byId("review").hidden = !state.done;
  document.body.ariaBusy = busy;
  byId(end ? (state.done ? "review" : "next") : focused)?.focus({ preventScroll: true });
}

function actionOf(key) {
  if (!state) return null;
  const drawKeys = Object.fromEntries(data.suits.map((suit, color) => [suit.letter.toLowerCase(), `pile-${color}`]));
  const place = (isDrawing() ? { d: "deck", ...drawKeys } : { p: "side", x: "pile" })[key];
  const move = place && openMoves().find((one) => one.place.startsWith(place));
  if (move) return () => send(move.action);
  if (/^[1-8]$/.test(key)) return () => pick(key - 1);
  return {
    ArrowRight: () => pick(((picked ?? -1) + 1) % slots),
    ArrowLeft: () => pick(((picked ?? 0) + slots - 1) % slots),
    h: roundEnd() ? null : askForHint,
  }[key];
}

for (const blank of document.querySelectorAll("[data-rule]")) blank.textContent = data.rules[blank.dataset.rule];
onKeys(actionOf);
byId("hint").onclick = askForHint;
byId("review").onclick = openReview;
byId("next").onclick = () => {
  roundsSeen += 1;
  history.replaceState(roundsSeen, "");
  show();
  byId("table").scrollIntoView();
};
document.title = `Lost Cities against ${data.names[1 - me]}`;
ask("/state").then(
  (first) => {
    // A reload goes on where it was: only a sheet that has just come up is shown again.
    const justEnded = first.table.turn < 2 && !first.moves.some((move) => move.slot === null);
    const ended = first.roundEnds.length;
    roundsSeen = justEnded && history.state !== ended ? Math.max(ended - 1, 0) : ended;
    state = first;
    show();
  },
  (error) => (byId("message").textContent = error.message),
);
