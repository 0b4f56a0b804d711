"use strict";
// Seat 0's expected margin by turn.
const chart = { width: 352, height: 196, left: 32, right: 344, top: 16, bottom: 162 };

function tickStep(span, most) {
  return [1, 2, 5, 10, 20, 50, 100, 200, 500, 1000, 2000, 5000].find((step) => span / step <= most);
}

function ticks(low, high, most) {
  const step = tickStep(high - low, most);
  const first = Math.ceil(low / step);
  return Array.from({ length: Math.floor(high / step) - first + 1 }, (_, index) => (first + index) * step);
}

// `margins[t]` is after t turns. Each mark is { turns, seat, title }. Returns what moves the cursor.
function drawChart(svg, margins, roundStarts, marks, onPick) {
  const { width, height, left, right, top, bottom } = chart;
  const turns = Math.max(margins.length - 1, 1);
  const [low, high] = [Math.min(...margins, -10) * 1.08, Math.max(...margins, 10) * 1.08];
  const x = (turn) => left + ((right - left) * turn) / turns;
  const y = (margin) => bottom - ((bottom - top) * (margin - low)) / (high - low);
  const area = (seat, limit) => {
    const points = [[x(0), y(0)], ...crossing(margins).map(([t, m]) => [x(t), y(limit(m, 0))]), [x(margins.length - 1), y(0)]];
    return shape("polygon", { class: `area seat-${seat}`, points });
  };
  const cursor = shape("line", { id: "cursor", y1: top - 2, y2: bottom + 2 });
  svg.setAttribute("viewBox", `0 0 ${width} ${height}`);
  svg.replaceChildren(
    ...ticks(low, high, 6).flatMap((margin) => [
      shape("line", { class: margin ? "grid" : "zero", x1: left, x2: right, y1: y(margin), y2: y(margin) }),
      shape("text", { class: "end", x: left - 5, y: y(margin) + 4 }, signed(margin)),
    ]),
    ...ticks(0, turns, 7).map((turn) => shape("text", { x: x(turn), y: bottom + 15 }, turn)),
    shape("text", { x: (left + right) / 2, y: height - 3 }, "turns played"),
    ...roundStarts.flatMap((turn, round) => [
      shape("line", { class: "round", x1: x(turn), x2: x(turn), y1: 2, y2: bottom }),
      shape("text", { class: "start", x: x(turn) + 4, y: 11 }, `round ${round + 1}`),
    ]),
    area(0, Math.max),
    area(1, Math.min),
    shape("polyline", { points: margins.map((margin, turn) => [x(turn), y(margin)]) }),
    cursor,
    ...marks.map(({ turns: at, seat, title }) =>
      shape("circle", { class: `seat-${seat}`, cx: x(at), cy: y(margins[at]), r: 4 }, shape("title", {}, title))),
  );
  svg.onclick = (event) => {
    const box = svg.getBoundingClientRect();
    const at = ((event.clientX - box.left) * width) / box.width;
    onPick(Math.min(Math.max(Math.round(((at - left) * turns) / (right - left)), 0), turns));
  };
  return (turn) => ["x1", "x2"].forEach((end) => cursor.setAttribute(end, x(turn)));
}

// The points of the line, and those at which it crosses zero.
function crossing(margins) {
  return margins.flatMap((margin, turn) => {
    const next = margins[turn + 1];
    return margin * next < 0 ? [[turn, margin], [turn + margin / (margin - next), 0]] : [[turn, margin]];
  });
}
