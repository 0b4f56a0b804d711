"use strict";
// One seat's expected margin by turn, with marks on the mistakes and the large swings of luck.
const chart = { width: 352, height: 196, left: 32, right: 344, top: 16, bottom: 162 };
const markSpacing = 10;

function tickStep(span, most) {
  return [1, 2, 5, 10, 20, 50, 100, 200, 500, 1000, 2000, 5000].find((step) => span / step <= most);
}

function ticks(low, high, most) {
  const step = tickStep(high - low, most);
  const first = Math.ceil(low / step);
  return Array.from({ length: Math.floor(high / step) - first + 1 }, (_, index) => (first + index) * step);
}

// `margins[t]` is `near`'s after t turns. Each mark is { kind, step, seat, title }, and `onPick`
// gets a step. Returns the function that moves the cursor to a step.
function drawChart(svg, margins, near, roundStarts, marks, onPick) {
  const { width, height, left, right, top, bottom } = chart;
  const turns = Math.max(margins.length - 1, 1);
  const [low, high] = [Math.min(...margins, -10) * 1.08, Math.max(...margins, 10) * 1.08];
  const x = (turn) => left + ((right - left) * turn) / turns;
  const y = (margin) => bottom - ((bottom - top) * (margin - low)) / (high - low);
  const area = (seat, limit) => {
    const points = [[x(0), y(0)], ...crossing(margins).map(([t, m]) => [x(t), y(limit(m, 0))]), [x(margins.length - 1), y(0)]];
    return shape("polygon", { class: `area seat-${seat}`, points });
  };
  const marginAt = (step) => (margins[Math.floor(step / 2)] + (margins[Math.ceil(step / 2)] ?? margins.at(-1))) / 2;
  const placed = spreadOut(marks.map((mark) => ({ ...mark, x: x(mark.step / 2), y: y(marginAt(mark.step)) })));
  const cursor = shape("line", { id: "cursor", y1: top - 2, y2: bottom + 2 });
  svg.setAttribute("viewBox", `0 0 ${width} ${height}`);
  svg.replaceChildren(
    ...ticks(low, high, 6).flatMap((margin) => [
      shape("line", { class: margin ? "grid" : "zero", x1: left, x2: right, y1: y(margin), y2: y(margin) }),
      shape("text", { class: "end", x: left - 5, y: y(margin) + 4 }, signed(margin)),
    ]),
    ...ticks(1, turns, 9).map((turn) => shape("text", { class: "turn", x: x(turn - 1), y: bottom + 15 }, turn)),
    shape("text", { x: (left + right) / 2, y: height - 3 }, roundStarts.length ? "turn of the match" : "turn"),
    ...roundStarts.flatMap((turn, round) => [
      shape("line", { class: "round", x1: x(turn), x2: x(turn), y1: 2, y2: bottom }),
      shape("text", { class: "start", x: x(turn) + 4, y: 11 }, `round ${round + 1}`),
    ]),
    area(near, Math.max),
    area(1 - near, Math.min),
    shape("polyline", { points: margins.map((margin, turn) => [x(turn), y(margin)]) }),
    cursor,
    ...placed.map(markShape),
  );
  svg.onclick = (event) => {
    const click = new DOMPoint(event.clientX, event.clientY).matrixTransform(svg.getScreenCTM().inverse());
    const [nearest] = placed.filter((mark) => distance(mark, click) < markSpacing).sort((a, b) => distance(a, click) - distance(b, click));
    const turn = Math.min(Math.max(Math.round(((click.x - left) * turns) / (right - left)), 0), turns);
    onPick(nearest?.step ?? 2 * turn);
  };
  return (step) => ["x1", "x2"].forEach((end) => cursor.setAttribute(end, x(Math.min(step / 2, turns))));
}

const distance = (a, b) => Math.hypot(a.x - b.x, a.y - b.y);

// A mark that would cover an earlier one moves up or down, so that each can be clicked.
function spreadOut(marks) {
  const shifts = Array.from({ length: 61 }, (_, index) => (index % 2 ? -2.5 : 2.5) * Math.ceil(index / 2));
  const placed = [];
  for (const mark of marks) {
    const isFree = (spot) => spot.y > chart.top && spot.y < chart.bottom + 1 && placed.every((other) => distance(spot, other) >= markSpacing);
    placed.push(shifts.map((shift) => ({ ...mark, y: mark.y + shift })).find(isFree) ?? mark);
  }
  return placed;
}

function markShape({ kind, seat, title, x, y }) {
  const tip = shape("title", {}, title);
  if (kind === "mistake") return shape("circle", { class: `seat-${seat}`, cx: x, cy: y, r: 4 }, tip);
  return shape("polygon", { class: "luck", points: [x, y - 5, x + 5, y, x, y + 5, x - 5, y] }, tip);
}

// The points of the line, and those at which it crosses zero.
function crossing(margins) {
  return margins.flatMap((margin, turn) => {
    const next = margins[turn + 1];
    return margin * next < 0 ? [[turn, margin], [turn + margin / (margin - next), 0]] : [[turn, margin]];
  });
}
