"use strict";
// Draws the tables and score sheets that Python computed. Names enter as text, never as markup.
const data = JSON.parse(document.getElementById("data").textContent);
const byId = (id) => document.getElementById(id);
const signed = (number) => `${number > 0 ? "+" : ""}${number}`;
const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);

function make(tag, className, ...children) {
  const element = document.createElement(tag);
  element.className = className;
  element.append(...children);
  return element;
}

function shape(tag, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

// A name may break anywhere, but not inside a number.
function nameOf(seat, text = seat === data.person ? "You" : data.labels[seat]) {
  const pieces = text.split(/(\d[\d.]{0,16}(?:e-?\d+)?)/).map((piece, place) => (place % 2 ? make("span", "number", piece) : piece));
  return Object.assign(make("span", `name seat-${seat}`, ...pieces), { title: data.names[seat] });
}

// A section with nothing in it is hidden.
function fill(id, title, children) {
  byId(id).hidden = !children.length;
  byId(id).replaceChildren(...(children.length ? [make("h2", "", title), ...children] : []));
}

// A part of the table is a button while the page has an offer for it: { take, label, badge, classes }.
// If the offer `isRefused`, the part looks as usual, and a tap on it only brings the reason.
function part(key, className, offers, ...children) {
  const offer = offers[key];
  const element = make(offer && !offer.isRefused ? "button" : "div", `${className} ${offer?.classes ?? ""}`, ...children);
  if (offer) Object.assign(element, { id: key, onclick: offer.take, ariaLabel: offer.label ?? null });
  if (offer?.badge) element.append(make("span", "badge", offer.badge));
  return element;
}

function card([color, value], key = "", offers = {}) {
  const suit = data.suits[color];
  const emblem = shape("svg", { viewBox: "-1 -1 2 2" }, shape("polygon", { points: suit.emblem }));
  const marks = [make("b", "", value || "\u00d7"), emblem, make("small", "", suit.letter)];
  const face = part(key, "card", offers, ...marks);
  Object.assign(face.style, { background: suit.fill, color: suit.ink });
  face.title = `${suit.name} ${value || "wager"}`;
  return face;
}

function fan(table, place, color, values) {
  const cards = values.map((value) => card([color, value]));
  const isNewest = table.newestIsOn === place && String(table.newest) === String([color, values.at(-1)]);
  if (isNewest) cards.at(-1).classList.add("newest");
  const element = make("div", values.length > (place === "pile" ? 4 : 5) ? "fan long" : "fan", ...cards);
  element.style.cssText = `--cards: ${values.length || 1}; --half: ${Math.ceil(values.length / 2)}`;
  return element;
}

function player(id, table, seat, faceUp, offers) {
  const { hand, known, held, total, points } = table.seats[seat];
  const cards = faceUp ? hand.map((one, slot) => card(one, `card-${slot}`, offers)) : known.map((one) => card(one));
  while (cards.length < held) cards.push(make("div", "card back"));
  const tag = table.round ? `${total - sum(points)} from earlier` : "";
  const who = make("div", "who", make("span", "total", total), nameOf(seat), make("span", "tag", tag));
  return Object.assign(make("div", "player", who, make("div", "hand", ...cards)), { id });
}

function lane(table, color, near, offers) {
  const [own, other] = [near, 1 - near].map((seat) => {
    const { expeditions, points } = table.seats[seat];
    const score = make("span", "points", expeditions[color].length ? signed(points[color]) : "");
    const cards = fan(table, seat, color, expeditions[color]);
    return part(`side-${color}`, "place side", seat === near ? offers : {}, score, cards);
  });
  const [suit, values] = [data.suits[color], table.piles[color]];
  const pile = values.length ? fan(table, "pile", color, values) : make("span", "empty", suit.name);
  const element = make("div", "lane", own, part(`pile-${color}`, "place pile", offers, pile), other);
  element.style.setProperty("--suit", suit.fill);
  return element;
}

function drawTable(table, near, showsBothHands, offers = {}) {
  const count = [table.closed ? "Piles closed" : "Deck", make("b", "", table.deck)];
  const deck = part("deck", "place deck", offers, ...count);
  byId("table").replaceChildren(
    player("far", table, 1 - near, showsBothHands, {}),
    make("div", "captions", nameOf(near), deck, nameOf(1 - near)),
    ...data.suits.map((_, color) => lane(table, color, near, offers)),
    player("near", table, near, true, offers),
  );
}

// The newest round colour by colour, after the earlier rounds' totals.
function scoreSheet(sheets, near) {
  const row = (className, label, cell) =>
    make("tr", className, make("th", "", label), ...[near, 1 - near].map((seat) => make("td", "", ...cell(seat))));
  const total = (seat, rounds) => [make("b", "", sum(rounds.flatMap((sheet) => sheet.seats[seat].points)))];
  const newest = sheets.at(-1);
  const rows = data.suits.map((suit, color) => row("", suit.name, (seat) => {
    const { working, points } = newest.seats[seat];
    return [make("small", "", working[color].replace("x", "\u00d7")), make("b", "", points[color])];
  }));
  if (data.rules.rounds > 1) {
    const roundRow = (sheet, className) => row(className, `round ${sheet.round + 1}`, (seat) => total(seat, [sheet]));
    rows.push(roundRow(newest, "sum"), ...sheets.slice(0, -1).reverse().map((sheet) => roundRow(sheet, "")));
  }
  rows.push(row("sum", "total", (seat) => total(seat, sheets)));
  const heads = [make("th", ""), ...[near, 1 - near].map((seat) => make("th", "", nameOf(seat)))];
  return make("table", "sheet", make("thead", "", make("tr", "", ...heads)), make("tbody", "", ...rows));
}

// Turns count from 1 through the whole game, as in a review and for --turn. Each has two steps.
const turnAt = (step) => Math.floor(step / 2) + 1;

function stageOf({ round, deck }, step) {
  const turn = turnAt(deck > 0 ? step : step - 1); // a round that has ended has no next turn
  return data.rules.rounds > 1 ? `Round ${round + 1} of ${data.rules.rounds}, turn ${turn} of the match` : `Turn ${turn}`;
}

document.querySelector("aside").append(make("section", "", make("h2", "", "Rules"), make("p", "variant", data.rulesText.replaceAll(",", ", "))));

// A focused control keeps the keys that work it.
function onKeys(handle) {
  document.addEventListener("keydown", (event) => {
    const key = event.key.length === 1 ? event.key.toLowerCase() : event.key;
    const pressesControl = [" ", "Enter"].includes(key) && event.target.closest("button, select, a");
    if (pressesControl || event.altKey || event.ctrlKey || event.metaKey) return;
    const action = handle(key);
    if (!action) return;
    event.preventDefault();
    action();
  });
}
