"use strict";
// Shows the state that the server sends, and offers the moves that it lists. It knows no rules.
const me = data.seat;
const slots = data.rules.hand_size;
// Purple's letter is P, which plays a card. A second press of it must not draw one.
const drawKeys = data.suits.map(({ letter }) => (letter === "P" ? "U" : letter));
const typedAhead = []; // keys that were pressed while a request was under way
let state = null;
let picked = null; // a slot of the hand
let hinted = null; // an action
let roundsSeen = 0; // the rounds whose score sheet has been put away
let busy = false;
let message = "";
let isTheirTurn = false; // from the moment that a draw is sent, until the answer comes
let reconnecting = null;
const pauseAtResult = 700; // milliseconds

const roundEnd = () => state.roundEnds[state.done ? state.roundEnds.length - 1 : roundsSeen];
const isDrawing = () => state.moves.some((move) => move.slot === null);
const choices = () => (roundEnd() ? [] : state.moves.filter((move) => move.slot === picked));
const remember = () => history.replaceState({ game: data.game, roundsSeen }, "");

async function ask(path, fields) {
  const body = fields && JSON.stringify({ ...fields, game: data.game, step: state.step, laid: state.laid });
  const options = body && { method: "POST", headers: { "Content-Type": "application/json" }, body };
  const response = await fetch(path, options).catch(() => {
    reconnect();
    const remedy = state?.resume ? ` To go on${state.notice ? " from the last move that was saved" : ""}, run: ${state.resume}` : "";
    throw new Error(`The program that serves this game has stopped.${remedy}`);
  });
  const answer = await response.json();
  if (!response.ok) throw new Error(`${answer.error[0].toUpperCase()}${answer.error.slice(1)}.`);
  return answer;
}

// The command that resumes the game serves it on the same port, and this tab then goes on by itself.
function reconnect() {
  reconnecting ??= setInterval(async () => {
    if (!(await fetch("/state").catch(() => null))) return;
    reconnecting = clearInterval(reconnecting);
    attempt(catchUp);
  }, 1000);
}

// The page holds its game's names, rules and seat, so for another game it has to load afresh.
function reload() {
  location.reload();
  return new Promise(() => {});
}

async function catchUp() {
  const current = await ask("/state");
  if (current.game !== data.game) await reload();
  if (current.step !== state?.step) picked = hinted = null;
  roundsSeen = Math.min(roundsSeen, current.roundEnds.length);
  state = current;
}

// One request at a time. After a refusal the page catches up, since another tab may have moved.
async function attempt(work) {
  if (busy) return;
  [busy, message] = [true, ""];
  showStatus();
  try {
    await work();
  } catch (error) {
    [message, picked, typedAhead.length] = [error.message, null, 0];
    await catchUp().catch(() => {});
  }
  busy = isTheirTurn = false;
  show();
  while (typedAhead.length && !busy) actionOf(typedAhead.shift())?.();
}

function choose({ action, slot, refusal }) {
  if (!refusal) {
    if (!busy) isTheirTurn = slot === null;
    return attempt(async () => {
      state = await ask("/move", { action });
      picked = hinted = null;
    });
  }
  [message, typedAhead.length] = [refusal, 0];
  showStatus();
}

const takeBack = () => attempt(async () => {
  state = await ask("/take_back", {});
  picked = hinted = null;
});

const askForHint = () => attempt(async () => {
  ({ action: hinted, text: message } = await ask("/hint", {}));
  picked = state.moves.find((move) => move.action === hinted).slot;
});

const openReview = () => attempt(async () => {
  const showProgress = ({ reviewed }) => (byId("message").textContent = `Reviewing the moves: ${Math.round(100 * reviewed)}%`);
  const watch = setInterval(() => ask("/state").then(showProgress, () => {}), 400);
  const { page } = await ask("/review", {}).finally(() => clearInterval(watch));
  location.href = page;
});

const playAgain = () => attempt(async () => {
  await ask("/rematch", {});
  history.replaceState(null, "");
  await reload();
});

function pick(slot) {
  if (!state.moves.some((move) => move.slot === slot) || busy || roundEnd()) return;
  [picked, message] = [slot, ""];
  show();
}

function offers() {
  const offered = {};
  for (const { slot } of roundEnd() || isDrawing() ? [] : state.moves) {
    const badge = slot === state.drawn ? "new" : "";
    const label = `${card(state.table.seats[me].hand[slot]).title}${badge && ", just drawn"}`;
    offered[`card-${slot}`] = { take: () => pick(slot), label, badge, classes: slot === picked ? "picked" : "" };
  }
  for (const move of choices()) {
    const take = () => choose(move);
    const classes = move.action === hinted ? "hinted" : "";
    offered[move.place] = move.refusal ? { take, isRefused: true } : { take, label: move.text, badge: move.text.split(" ")[0], classes };
  }
  return offered;
}

function prompt(end) {
  if (!end) {
    if (isTheirTurn) return "Your opponent is thinking";
    if (isDrawing()) return "Draw a card";
    if (picked === null) return `${stageOf(state.table, state.step)}: choose a card`;
    return choices().some((move) => move.refusal) ? "It does not fit, so it can only be discarded" : "Play it, or discard it";
  }
  const points = state.done ? end.table.seats.map((side) => side.total) : end.sheet.seats.map((side) => sum(side.points));
  const [own, other] = [points[me], points[1 - me]];
  const verdict = own === other ? "You tie" : own > other ? "You win" : "You lose";
  return `${verdict}${state.done ? "" : ` round ${end.sheet.round + 1}`}, ${own} to ${other}`;
}

function tally({ margins }) {
  const count = (sign) => margins.filter((margin) => Math.sign(margin) === sign).length;
  return `Games: ${count(1)} won, ${count(-1)} lost${count(0) ? `, ${count(0)} tied` : ""}; ${signed(sum(margins))} points`;
}

function showSheets() {
  const sheets = state.roundEnds.map((end) => end.sheet);
  const sections = sheets.map((sheet) =>
    make("section", "", make("h2", "", `Score sheet of round ${sheet.round + 1}`), scoreSheet(sheets.slice(0, sheet.round + 1), me)));
  const isNew = sections.length > byId("sheets").children.length;
  byId("sheets").replaceChildren(...sections.reverse());
  if (isNew && roundEnd()) sections[0].scrollIntoView({ block: "nearest" });
}

function showStatus() {
  const end = roundEnd();
  const { lastMove } = end ?? state;
  byId("last-move").replaceChildren(...(lastMove ? [nameOf(1 - me), ` ${lastMove}`] : []));
  byId("prompt").textContent = prompt(end);
  byId("tally").textContent = state.margins.length ? tally(state) : "";
  const resumed = state.resumed && `You go on with the game in ${state.resumed}.`;
  const saved = state.done && `Saved as ${state.saved}`;
  byId("message").textContent = message || state.notice || saved || resumed || "";
  document.body.ariaBusy = busy;
}

// The hand is one stop for the Tab key, and the card that has the focus is always the chosen one.
function pickFocused({ target }) {
  const slot = target.id.match(/^card-(\d)$/)?.[1];
  if (slot && Number(slot) !== picked && target.matches(":focus-visible")) pick(Number(slot));
}

// Drawing the table replaces its buttons, so the focus goes to whatever the next move needs.
function restoreFocus(focused) {
  for (const one of document.querySelectorAll("button.card")) one.tabIndex = one.id === `card-${picked ?? 0}` ? 0 : -1;
  if (focused.closest("#buttons") && !focused.hidden && !focused.disabled) return;
  const inTurn = isDrawing() ? "deck" : picked === null ? "table" : `card-${picked}`;
  byId(roundEnd() ? "table" : inTurn).focus({ preventScroll: true });
  // The way on gets the focus only after a pause, so that a second Enter cannot skip the result.
  if (roundEnd()) setTimeout(focusWayOn, pauseAtResult);
}

function focusWayOn() {
  if (document.activeElement.id === "table") document.querySelector("#buttons .leading:not([hidden])")?.focus();
}

function showSaving() {
  const howToResume = [`Each move is saved in ${state.saved}. If you stop, go on with `, make("code", "", state.resume)];
  const text = state.notice ? [`${state.notice}. The next move tries again.`] : state.saved ? howToResume : [];
  fill("saving", "Saving", text.length && !state.done ? [make("p", "keys", ...text)] : []);
}

function show() {
  const [end, focused] = [roundEnd(), document.activeElement];
  drawTable((end ?? state).table, me, false, offers());
  showStatus();
  showSaving();
  byId("hint").disabled = Boolean(end);
  byId("take-back").hidden = Boolean(end) || !state.mayTakeBack;
  byId("next").hidden = !end || state.done;
  byId("rematch").hidden = !state.done;
  byId("review").hidden = !state.done || Boolean(data.whyNoReview);
  fill("no-review", "No review", state.done && data.whyNoReview ? [make("p", "notice", `There is none, since ${data.whyNoReview}`)] : []);
  showSheets(); // last, since it scrolls to a new sheet, above the footer as that now is
  restoreFocus(focused);
}

function actionOf(key) {
  const pileKeys = Object.fromEntries(drawKeys.map((letter, color) => [letter.toLowerCase(), `pile-${color}`]));
  const place = (isDrawing() ? { d: "deck", ...pileKeys } : { p: "side", x: "pile" })[key];
  const move = place && choices().find((one) => one.place.startsWith(place));
  if (move) return () => choose(move);
  if (/^[1-8]$/.test(key)) return () => pick(key - 1);
  return {
    ArrowRight: () => pick(((picked ?? -1) + 1) % slots),
    ArrowLeft: () => pick(((picked ?? 0) + slots - 1) % slots),
    h: roundEnd() ? null : askForHint,
    z: state.mayTakeBack ? takeBack : null,
  }[key];
}

function showHelp() {
  const { values, working, points } = data.example;
  byId("example").before(...data.help.map(([opening, rest]) => make("p", "", make("b", "", opening), ` ${rest}`)));
  byId("last-slot").textContent = slots;
  byId("example").append(...values.map((value) => card([0, value])), make("span", "", `${working.replace("x", "\u00d7")} = ${points}`));
  byId("draw-keys").append(...data.suits.flatMap(({ name }, color) => [", ", make("kbd", "", drawKeys[color]), `\u00a0${name}`]));
}

async function start() {
  const earlier = history.state;
  await catchUp();
  // A reload goes on where it was: only a sheet that has just come up is shown again.
  const ended = state.roundEnds.length;
  const isSameGame = earlier?.game === data.game;
  const wasPutAway = isSameGame ? earlier.roundsSeen === ended : state.resumed;
  roundsSeen = state.table.turn < 2 && !isDrawing() && !wasPutAway ? Math.max(ended - 1, 0) : ended;
  if (earlier && !isSameGame) message = "This tab was out of date, so it made no move. It now shows the game in play.";
  remember();
  show();
  onKeys((key) => (busy && /^(\w|ArrowLeft|ArrowRight)$/.test(key) ? () => typedAhead.push(key) : actionOf(key)));
  byId("table").addEventListener("focusin", pickFocused);
  byId("take-back").onclick = takeBack;
  byId("hint").onclick = askForHint;
  byId("review").onclick = openReview;
  byId("rematch").onclick = playAgain;
  byId("next").onclick = () => {
    roundsSeen += 1;
    remember();
    show();
    byId("table").scrollIntoView();
  };
  // The game may have gone on while this tab was out of sight.
  document.onvisibilitychange = () => document.hidden || attempt(catchUp);
}

// The focus follows the game, so an Enter that is held down would go on making moves.
document.addEventListener("keydown", (event) => event.repeat && event.key === "Enter" && event.preventDefault());
document.title = `Lost Cities against ${data.names[1 - me]}`;
showHelp();
start().catch((error) => (byId("message").textContent = error.message));
