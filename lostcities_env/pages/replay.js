"use strict";
// Steps through the frames of a game. All that is shown follows from `at` and `viewer`.
const { frames, names, labels, person } = data;
const last = frames.length - 1;
const frameOf = (step) => Math.max(frames.findLastIndex((frame) => frame.step <= step), 0);
const turnsBefore = (step) => Math.floor(step / 2);
let { at, viewer } = { at: frameOf(data.firstStep), viewer: "both", ...storedPlace() };
let timer = null;
let moveCursor = null;

const maySee = (seat) => ["both", String(seat)].includes(viewer);
// The seat at the near side of the table. Margins are shown from its side too.
const near = () => (viewer === "both" ? (person ?? 0) : Number(viewer));
const ownMargin = (seat0Margin) => (near() ? -seat0Margin : seat0Margin);
const whose = (seat) => (seat === person ? "your" : `${labels[seat]}'s`);
const says = (seat, toPerson, ofOther) => [nameOf(seat), ` ${seat === person ? toPerson : ofOther}`];
const capitalized = (text) => text.replace(/^your/, "Your");
// The other player's mistakes would name the cards in their hand.
const visibleMistakes = () => (data.mistakes ?? []).filter((mistake) => maySee(mistake.seat));
const costOf = (mistake) => `${mistake.cost.toFixed(1)} \u00b1 ${(2 * mistake.standard_error).toFixed(1)}`;
const mistakeAt = (step) => visibleMistakes().find((mistake) => mistake.steps.includes(step));
// The critic sees both hands, so its numbers would tell one player about the other's cards.
const hasChart = () => Boolean(data.expected) && viewer === "both";

// The place is kept in session storage, since browsers drop frequent writes to their history.
// A sandboxed frame has no storage, and there the page simply starts afresh.
function storePlace() {
  try {
    sessionStorage.setItem(data.id, JSON.stringify({ at, viewer }));
  } catch {}
}

function storedPlace() {
  try {
    const [{ type }] = performance.getEntriesByType("navigation");
    const place = type === "navigate" ? {} : JSON.parse(sessionStorage.getItem(data.id));
    return type === "reload" && data.turn ? { viewer: place.viewer } : place;
  } catch {}
}

function outcome(points, what) {
  const winner = Number(points[1] > points[0]);
  if (points[0] === points[1]) return [`A tie${what && ` in${what}`}, ${points[0]} to ${points[1]}`];
  return [...says(winner, "win", "wins"), `${what}, ${points[winner]} to ${points[1 - winner]}`];
}

function verdictOn(step) {
  const mistake = mistakeAt(step);
  if (!mistake) return [];
  const repeats = mistake.steps.length > 1 ? `, missed ${mistake.steps.length} times` : "";
  const cost = step === mistake.step ? `which costs ${costOf(mistake)}` : `as on turn ${turnAt(mistake.step)}`;
  return [make("span", "cost", `, ${cost}. Better: ${mistake.better}${repeats}`)];
}

function luckText({ step, points }) {
  const drawersLuck = frames[frameOf(step)].move.seat ? -points : points;
  return `${drawersLuck > 0 ? "A lucky" : "An unlucky"} draw, worth ${signed(drawersLuck)}`;
}

function moveLine({ move, sheet, table, step }) {
  if (move) {
    if (!maySee(move.seat) && step % 2 === 0) return says(move.seat, "are to lay a card", "is to lay a card");
    const luck = data.luck.filter((one) => one.step === step && maySee(move.seat)).map((one) => make("span", "luck", `. ${luckText(one)}`));
    return [nameOf(move.seat), ` will ${move.text}`, ...verdictOn(step), ...luck];
  }
  if (data.forfeiter !== null && at === last) return says(data.forfeiter, "forfeit", "forfeits");
  if (!sheet) return ["The record ends here, unfinished"];
  const ofRound = outcome(sheet.seats.map((side) => sum(side.points)), ` round ${sheet.round + 1}`);
  const ofGame = outcome(table.seats.map((side) => side.total), data.rules.rounds > 1 ? " the match" : "");
  if (data.rules.rounds === 1) return ofGame;
  return sheet.round + 1 === data.rules.rounds ? [...ofRound, ". ", ...ofGame] : ofRound;
}

function showWeighing({ move, step }) {
  const weighed = move?.weighed && maySee(move.seat) ? move.weighed : [];
  const chances = weighed.map(([text, chance]) => {
    const role = text === move.text ? "chosen" : text === mistakeAt(step)?.better ? "better" : "";
    const element = make("span", `chance seat-${move.seat} ${role}`, `${text} `, make("b", "", `${(100 * chance).toFixed(1)}%`));
    element.style.setProperty("--share", `${100 * chance}%`);
    return element;
  });
  const adviser = move?.adviser ?? labels[move?.seat];
  byId("weighed").replaceChildren(...(chances.length ? [make("span", "", `${adviser} weighs`), ...chances] : []));
}

function showSplit() {
  const mistakesOf = (seat) => [`${seat === person ? "your" : seat === near() ? "its own" : "the opponent's"} mistakes`, data.split[`seat_${seat}`]];
  const judged = [near(), 1 - near()].filter((seat) => data.judgedSeats.includes(seat));
  const known = [["the deal", data.split.deal], ["the luck of the draws", data.split.draws], ...judged.map(mistakesOf)];
  const parts = known.map(([label, points]) => [label, Math.round(ownMargin(points))]);
  const margin = Math.round(ownMargin(data.expected.at(-1)));
  parts.push(["the rest", margin - sum(parts.map(([, points]) => points))]);
  parts.push([frames[last].table.deck ? "the margin expected" : "the margin", margin]);
  const most = Math.max(...parts.map(([, points]) => Math.abs(points)), 1);
  const rows = parts.map(([label, points]) => {
    const bar = make("div", "bar");
    bar.style.width = `${(100 * Math.abs(points)) / most}%`;
    return make("div", `share seat-${points < 0 ? 1 - near() : near()}`, make("span", "", label), bar, make("span", "", signed(points)));
  });
  const note = make("p", "keys", "The rest is small slips, the luck of what the other hand held, and the judge's own errors.");
  fill("split", `Where ${whose(near())} margin came from`, [make("div", "", ...rows), note]);
}

function showChart() {
  const mistakes = (data.mistakes ?? []).map((one) => ({ kind: "mistake", step: one.step, seat: one.seat, title: `${one.played}: ${costOf(one)}` }));
  const luck = data.luck.map((one) => ({ kind: "luck", step: one.step, title: luckText(one) }));
  const starts = data.rules.rounds > 1 ? frames.filter((frame) => frame.move && frame.table.turn === 0 && frame.step % 2 === 0) : [];
  const roundStarts = starts.map((frame) => turnsBefore(frame.step));
  moveCursor = drawChart(byId("chart"), data.expected.map(ownMargin), near(), roundStarts, [...mistakes, ...luck], (step) => show(frameOf(step)));
  byId("legend").replaceChildren(
    ...[near(), 1 - near()].map((seat) => make("span", `seat-${seat}`, make("i", ""), `${labels[seat]} ahead`)),
    ...(data.mistakes ? [make("span", "", make("i", "dot"), "a mistake, in its player's colour")] : []),
    make("span", "", make("i", "diamond"), "a swing by luck"),
    make("span", "judge", `the judge is ${data.judge}`),
  );
}

function showMistakes() {
  const rows = visibleMistakes().map(({ step, steps, seat, played, better, cost }) => {
    const round = data.rules.rounds > 1 ? `round ${frames[frameOf(step)].table.round + 1}, ` : "";
    const turns = steps.length > 1 ? `${steps.length} times in turns ${turnAt(steps[0])} to ${turnAt(steps.at(-1))}` : `turn ${turnAt(step)}`;
    const heading = make("span", "when", nameOf(seat), `, ${round}${turns}`);
    const row = make("button", `mistake seat-${seat}`, heading, make("b", "", `\u2212${cost.toFixed(1)}`), make("span", "", `${played}; better: ${better}`));
    row.onclick = () => {
      show(frameOf(step));
      byId("table").scrollIntoView();
    };
    return Object.assign(row, { value: step });
  });
  const notes = [near(), 1 - near()].flatMap((seat) => whyNoMistakesOf(seat) ?? []).map((text) => make("p", "keys", capitalized(text)));
  const judge = make("p", "keys judge", `The judge is ${data.judge}.`);
  fill("mistakes", "Mistakes, with their cost in points", [...rows, ...notes, judge]);
}

function whyNoMistakesOf(seat) {
  if (!maySee(seat)) return `${whose(seat)} moves are hidden in this view.`;
  if (!data.judgedSeats.includes(seat)) return `${whose(seat)} moves were not judged.`;
  if (!data.mistakes.some((mistake) => mistake.seat === seat)) return `${whose(seat)} moves hold no clear mistake.`;
}

function showRounds() {
  const ends = data.rules.rounds > 1 ? frames.filter((frame) => frame.sheet) : [];
  const rows = ends.map((frame) => {
    const points = frame.sheet.seats.map((side) => sum(side.points));
    const row = make("button", "round-result", `Round ${frame.sheet.round + 1}: `, ...outcome(points, ""));
    return Object.assign(row, { onclick: () => show(frames.indexOf(frame)) });
  });
  fill("rounds", "Rounds", rows);
}

function showExpected(step) {
  const margin = ownMargin(data.expected[turnsBefore(step)]);
  byId("expected").textContent = capitalized(`${whose(near())} expected final margin: ${signed(Math.round(margin))}`);
  moveCursor(step);
}

function show(wanted) {
  at = Math.min(Math.max(wanted, 0), last);
  const frame = frames[at];
  const sheets = frames.slice(0, at + 1).flatMap((one) => one.sheet ?? []);
  drawTable(frame.table, near(), viewer === "both");
  byId("stage").textContent = stageOf(frame.table, frame.step);
  byId("move").replaceChildren(...moveLine(frame));
  fill("sheet", `Score sheet of round ${sheets.length}`, frame.sheet ? [scoreSheet(sheets, near())] : []);
  showWeighing(frame);
  if (hasChart()) showExpected(frame.step);
  for (const row of document.querySelectorAll(".mistake")) row.classList.toggle("current", frameOf(Number(row.value)) === at);
  byId("slider").value = at;
  byId("viewer").value = viewer;
  byId("position").textContent = `${at} / ${last}`;
  if (at === last && timer) togglePlay();
  storePlace();
}

// The list is drawn only here, and not at each step, so that a button in it keeps the focus.
function setViewer(wanted) {
  viewer = wanted;
  byId("chart").parentElement.hidden = !hasChart();
  byId("split").hidden = true;
  const whyNoChart = data.expected ? "It is drawn with both hands open, so this view has none." : "It needs a judge with a critic that knows these rules.";
  fill("no-chart", "The chart of the expected margin", hasChart() ? [] : [make("p", "keys", whyNoChart)]);
  if (hasChart()) showChart();
  if (hasChart() && data.split) showSplit();
  if (data.mistakes) showMistakes();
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
byId("viewer").append(...[0, 1].map((seat) => new Option(capitalized(`${whose(seat)} view`), seat)));
byId("viewer").onchange = (event) => setViewer(event.target.value);
if (data.wayBack) Object.assign(byId("way-back"), { href: data.wayBack, hidden: false });
for (const element of document.querySelectorAll(".reviewed")) element.hidden = !data.mistakes;
byId("wager-note").hidden = !data.rules.wager_cards;
showRounds();
fill("notices", "Notes", data.notices.map((text) => make("p", "notice", text)));
fill("players", "Players", names.map((name, seat) => make("p", "keys", `Seat ${seat}: `, nameOf(seat, name))));
document.title = `Lost Cities: ${names[0]} against ${names[1]}`;
setViewer(viewer);
window.onpageshow = () => setTimeout(() => show(at)); // WebKit resets the controls just after Back
