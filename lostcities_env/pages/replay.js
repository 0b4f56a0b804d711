"use strict";
// Steps through the frames of a game. The controls only ever show `at` and `viewer`.
const { frames, names, expected } = data;
const last = frames.length - 1;
const frameOf = (step) => Math.max(frames.findLastIndex((frame) => frame.step <= step), 0);
const who = (seat) => (names[seat] === `Seat ${seat}` ? names[seat] : `${names[seat]} (seat ${seat})`);
let { at, viewer } = history.state ?? { at: frameOf(data.firstStep), viewer: "both" };
let timer = null;
let moveCursor = null;

const maySee = (seat) => ["both", String(seat)].includes(viewer);
const near = () => (viewer === "1" ? 1 : 0);
// Another's mistakes would name the cards in their hand.
const visibleMistakes = () => (data.mistakes ?? []).filter((mistake) => maySee(mistake.seat));
const costOf = (mistake) => `${mistake.cost.toFixed(1)} \u00b1 ${(2 * mistake.standard_error).toFixed(1)}`;

function fill(id, title, children) {
  byId(id).hidden = !children.length;
  byId(id).replaceChildren(...(children.length ? [make("h2", "", title), ...children] : []));
}

function bar(share) {
  const element = make("div", "bar");
  element.style.width = `${100 * share}%`;
  return element;
}

function outcome(points, verb) {
  const winner = Number(points[1] > points[0]);
  if (points[0] === points[1]) return [`Nobody ${verb}: both have ${points[0]}`];
  return [nameOf(winner, who(winner)), ` ${verb}, ${points[winner]} to ${points[1 - winner]}`];
}

function moveLine({ move, sheet, table, step }) {
  if (move) {
    const mistake = visibleMistakes().find((one) => one.step === step);
    const isSecret = !maySee(move.seat) && step % 2 === 0;
    const cost = mistake ? [make("span", "cost", `, which costs ${costOf(mistake)}. Better: ${mistake.better}`)] : [];
    return [nameOf(move.seat, who(move.seat)), isSecret ? " is to lay a card" : ` will ${move.text}`, ...cost];
  }
  if (data.forfeiter !== null && at === last) return [nameOf(data.forfeiter, who(data.forfeiter)), " forfeits"];
  if (!sheet) return ["The record ends here, unfinished"];
  const ofRound = outcome(sheet.seats.map((side) => sum(side.points)), `wins round ${sheet.round + 1}`);
  const ofGame = outcome(table.seats.map((side) => side.total), data.rules.rounds > 1 ? "wins the match" : "wins");
  if (data.rules.rounds === 1) return ofGame;
  return sheet.round + 1 === data.rules.rounds ? [...ofRound, ". ", ...ofGame] : ofRound;
}

function showWeighing({ move }) {
  const weighed = move?.weighed && maySee(move.seat) ? move.weighed : [];
  fill("weighed", `As ${move?.adviser} weighs it`, weighed.map(([text, chance]) => {
    const cells = [make("span", "", text), bar(chance), make("span", "", `${(100 * chance).toFixed(1)}%`)];
    return make("div", `chance seat-${move.seat} ${text === move.text ? "chosen" : ""}`, ...cells);
  }));
}

function showSplit() {
  const labels = {
    deal: "the deal", draws: "the luck of the draws", seat_0: "seat 0's mistakes",
    seat_1: "seat 1's mistakes", rest: "small slips and noise",
  };
  const parts = Object.entries(data.split).map(([key, points]) => [labels[key], Math.round(points)]);
  const margin = Math.round(expected.at(-1));
  parts.at(-1)[1] += margin - sum(parts.map(([, points]) => points)); // what rounding lost
  parts.push([frames[last].table.deck ? "the margin expected" : "the margin", margin]);
  const most = Math.max(...parts.map(([, points]) => Math.abs(points)), 1);
  fill("split", "Where seat 0's margin came from", parts.map(([label, points]) => {
    const cells = [make("span", "", label), bar(Math.abs(points) / most), make("span", "", signed(points))];
    return make("div", `share seat-${Number(points < 0)}`, ...cells);
  }));
}

// Drawn anew only when the viewer changes, so that a button in the list keeps the focus.
function showReview() {
  const mistakes = visibleMistakes();
  const turnsBefore = (step) => Math.floor(step / 2);
  const marks = mistakes.map((one) => ({ ...one, turns: turnsBefore(one.step), title: `${one.played}: ${costOf(one)}` }));
  const starts = data.rules.rounds > 1 ? frames.filter((frame) => frame.move && frame.table.turn === 0 && frame.step % 2 === 0) : [];
  const pick = (turns) => show(frameOf(marks.find((mark) => mark.turns === turns)?.step ?? 2 * turns));
  moveCursor = drawChart(byId("chart"), expected, starts.map((frame) => frame.step / 2), marks, pick);
  if (!data.mistakes) return;
  const rows = mistakes.map(({ step, seat, played, better, cost }) => {
    const { round, turn } = frames[frameOf(step)].table;
    const cells = [`${data.rules.rounds > 1 ? `round ${round + 1}, ` : ""}turn ${turn + 1}`, `${played}; better: ${better}`].map((text) => make("span", "", text));
    const row = make("button", `mistake seat-${seat}`, ...cells, make("b", "", `\u2212${cost.toFixed(1)}`));
    return Object.assign(row, { value: step, title: who(seat), onclick: () => show(frameOf(step)) });
  });
  fill("mistakes", "Mistakes, with their cost in points", rows.length ? rows : ["None is clearly above the noise."]);
}

function show(wanted) {
  at = Math.min(Math.max(wanted, 0), last);
  const frame = frames[at];
  const sheets = frames.slice(0, at + 1).flatMap((one) => one.sheet ?? []);
  const margin = expected[Math.floor(frame.step / 2)];
  drawTable(frame.table, near(), viewer === "both");
  byId("stage").textContent = stageOf(frame.table);
  byId("move").replaceChildren(...moveLine(frame));
  byId("expected").textContent = `Expected final margin for seat 0: ${signed(Math.round(margin))}`;
  fill("sheet", `Score sheet of round ${sheets.length}`, frame.sheet ? [scoreSheet(sheets, near())] : []);
  showWeighing(frame);
  moveCursor(Math.floor(frame.step / 2));
  for (const row of document.querySelectorAll(".mistake")) row.classList.toggle("current", frameOf(Number(row.value)) === at);
  byId("slider").value = at;
  byId("viewer").value = viewer;
  byId("position").textContent = `${at} / ${last}`;
  if (at === last && timer) togglePlay();
  history.replaceState({ at, viewer }, ""); // for the browser's Back
}

function setViewer(wanted) {
  viewer = wanted;
  showReview();
  show(at);
}

function togglePlay() {
  if (!timer && at === last) show(0);
  timer = timer ? clearInterval(timer) : setInterval(() => show(at + 1), 700);
  byId("play").textContent = timer ? "Pause" : "Play";
}

function toMistake(direction) {
  const places = visibleMistakes().map((mistake) => frameOf(mistake.step));
  if (direction < 0) places.reverse();
  show(places.find((place) => (place - at) * direction > 0) ?? places[0] ?? at);
}

const keys = {
  ArrowLeft: () => show(at - 1),
  ArrowRight: () => show(at + 1),
  Home: () => show(0),
  End: () => show(last),
  " ": togglePlay,
  v: () => setViewer({ both: "0", 0: "1", 1: "both" }[viewer]),
  n: () => toMistake(1),
  p: () => toMistake(-1),
};
onKeys((key) => keys[key]);
byId("back").onclick = keys.ArrowLeft;
byId("forward").onclick = keys.ArrowRight;
byId("next-mistake").onclick = keys.n;
byId("play").onclick = togglePlay;
byId("slider").max = last;
byId("slider").oninput = (event) => show(Number(event.target.value));
byId("viewer").append(...names.map((name, seat) => new Option(`Seat ${seat}'s view: ${name}`, seat)));
byId("viewer").onchange = (event) => setViewer(event.target.value);
byId("legend").append(
  ...[0, 1].map((seat) => make("span", `seat-${seat}`, make("i", ""), `${who(seat)} ahead`)),
  make("span", "reviewed", make("i", "dot"), "a mistake, in its player's colour"),
);
for (const element of document.querySelectorAll(".reviewed")) element.hidden = !data.mistakes;
fill("notices", "Notes", data.notices.map((text) => make("p", "notice", text)));
if (data.split) showSplit();
document.title = `Lost Cities: ${names[0]} against ${names[1]}`;
setViewer(viewer);
