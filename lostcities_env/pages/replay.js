"use strict";
// Shows frames that Python computed. Every name enters the page as text, never as markup.
const { names, rounds, suits, frames } = JSON.parse(document.getElementById("data").textContent);
const byId = (id) => document.getElementById(id);
const last = frames.length - 1;
let step = 0;
let timer = null;

function make(tag, className, ...children) {
  const element = document.createElement(tag);
  element.className = className;
  element.append(...children);
  return element;
}

function shape(tag, attributes, ...children) {
  const element = document.createElementNS(byId("chart").namespaceURI, tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

function card([color, value]) {
  const suit = suits[color];
  const emblem = shape("svg", { viewBox: "-1 -1 2 2" }, shape("polygon", { points: suit.emblem }));
  const face = make("div", "card", value || "\u00d7", emblem, make("small", "", suit.letter));
  Object.assign(face.style, { background: suit.fill, color: suit.ink });
  face.title = `${suit.name} ${value || "wager"}`;
  return face;
}

function fan(color, values, before) {
  const cards = values.map((value) => card([color, value]));
  if (values.length > before.length) cards.at(-1).classList.add("newest");
  return make("div", "fan", ...cards.map((face) => make("div", "slot", face)));
}

const maySee = (seat) => ["both", String(seat)].includes(byId("viewer").value);

function showPlayer(element, seat) {
  const { hand, known } = frames[step].seats[seat];
  const cards = (maySee(seat) ? hand : known).map(card);
  while (cards.length < hand.length) cards.push(make("div", "card back"));
  const total = make("span", "total", frames[step].scores[seat]);
  const who = make("div", `who seat-${seat}`, total, make("span", "name", names[seat]));
  element.replaceChildren(who, make("div", "hand", ...cards));
}

function showLanes(near) {
  const frame = frames[step];
  const before = frames[Math.max(step - 1, 0)];
  const lanes = suits.map((suit, color) => {
    const [left, right] = [near, 1 - near].map((seat) => {
      const values = frame.seats[seat].expeditions[color];
      const points = frame.seats[seat].points[color];
      const label = values.length ? `${points > 0 ? "+" : ""}${points}` : "";
      const cards = fan(color, values, before.seats[seat].expeditions[color]);
      return make("div", "side", make("span", "points", label), cards);
    });
    const empty = make("span", "empty", suit.name);
    empty.style.color = `color-mix(in srgb, ${suit.fill} 70%, white)`;
    const pile = frame.piles[color].length ? fan(color, frame.piles[color], before.piles[color]) : empty;
    return make("div", "lane", left, make("div", "pile", pile), right);
  });
  const owner = (seat) => make("span", `name seat-${seat}`, names[seat]);
  const middle = make("span", "", frame.closed ? "piles (closed)" : "piles");
  byId("lanes").replaceChildren(make("div", "captions", owner(near), middle, owner(1 - near)), ...lanes);
}

function showMove() {
  const { move, ending, player, round, turn, deck } = frames[step];
  const stage = rounds > 1 ? `Round ${round + 1} of ${rounds}, turn` : "Turn";
  byId("stage").textContent = `${stage} ${turn + (deck > 0)} \u00b7 ${deck} in the deck`;
  byId("move").textContent = move ? `${names[player]} will ${move.text}` : ending;
  const weighed = maySee(player) && move?.weighed ? move.weighed : [];
  const rows = weighed.map(([text, chance]) => {
    const bar = make("div", "bar");
    bar.style.width = `${100 * chance}%`;
    const cells = [make("span", "", text), bar, make("span", "", `${(100 * chance).toFixed(1)}%`)];
    return make("div", `chance seat-${player} ${text === move.text ? "chosen" : ""}`, ...cells);
  });
  const heading = rows.length ? [make("h2", "", `As ${move.adviser} weighs it`)] : [];
  byId("weighed").replaceChildren(...heading, ...rows);
}

const chartX = (index) => 34 + (282 * index) / Math.max(last, 1);

function drawChart() {
  const scores = frames.flatMap((frame) => frame.scores);
  const [low, high] = [Math.min(...scores, -10), Math.max(...scores, 10)];
  const y = (score) => 142 - (134 * (score - low)) / (high - low);
  const ticks = [0, ...[low, high].filter((score) => Math.abs(y(score) - y(0)) > 12)];
  for (const score of ticks) {
    const rule = shape("line", { x1: 34, x2: 316, y1: y(score), y2: y(score) });
    byId("chart").append(rule, shape("text", { x: 29, y: y(score) }, score));
  }
  for (const seat of [0, 1]) {
    const points = frames.map((frame, index) => [chartX(index), y(frame.scores[seat])]);
    byId("chart").append(shape("polyline", { class: `seat-${seat}`, points }));
  }
  byId("chart").append(shape("line", { id: "cursor", y1: 2, y2: 148 }));
}

function show(wanted) {
  step = Math.min(Math.max(wanted, 0), last);
  const near = byId("viewer").value === "1" ? 1 : 0;
  showPlayer(byId("far"), 1 - near);
  showPlayer(byId("near"), near);
  showLanes(near);
  showMove();
  for (const end of ["x1", "x2"]) byId("cursor").setAttribute(end, chartX(step));
  byId("slider").value = step;
  byId("position").textContent = `${step} / ${last}`;
  if (step === last && timer) togglePlay();
}

function togglePlay() {
  if (!timer && step === last) show(0);
  timer = timer ? clearInterval(timer) : setInterval(() => show(step + 1), 700);
  byId("play").textContent = timer ? "Pause" : "Play";
}

function nextViewer() {
  byId("viewer").selectedIndex = (byId("viewer").selectedIndex + 1) % 3;
  show(step);
}

const keys = {
  ArrowLeft: () => show(step - 1),
  ArrowRight: () => show(step + 1),
  Home: () => show(0),
  End: () => show(last),
  " ": togglePlay,
  v: nextViewer,
  V: nextViewer,
};
document.addEventListener("keydown", (event) => {
  if (!keys[event.key] || event.altKey || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  keys[event.key]();
});
byId("back").onclick = keys.ArrowLeft;
byId("forward").onclick = keys.ArrowRight;
byId("play").onclick = togglePlay;
byId("slider").max = last;
byId("slider").oninput = (event) => show(Number(event.target.value));
byId("viewer").append(...names.map((name, seat) => new Option(`Seat ${seat}'s view: ${name}`, seat)));
byId("viewer").onchange = () => show(step);
document.title = `Lost Cities: ${names[0]} against ${names[1]}`;
drawChart();
show(0);
