// A small line chart. The values of each series are evenly spaced from left to right.

import { svg } from "poker/dom.js";

const [WIDTH, HEIGHT, LEFT, RIGHT, TOP, BOTTOM] = [340, 160, 46, 8, 8, 20];

/** `ticks` are the values to rule and name, the lowest and highest among them. `ends` name the two sides. */
export function lineChart(title, series, { ticks, format, ends }) {
  const [low, high] = [Math.min(...ticks), Math.max(...ticks)];
  const y = (value) => HEIGHT - BOTTOM - ((value - low) / (high - low || 1)) * (HEIGHT - TOP - BOTTOM);
  const text = (x, y, anchor, words) => svg("text", { x, y, "text-anchor": anchor }, words);
  const line = (values, number) => {
    const x = (place) => LEFT + (place / (values.length - 1 || 1)) * (WIDTH - LEFT - RIGHT);
    return svg("polyline", {
      class: `series-${number}`,
      points: values.map((v, i) => `${x(i)},${y(v)}`).join(" "),
    });
  };
  const hasRoom = (tick, place) =>
    ticks.slice(0, place).every((earlier) => Math.abs(y(earlier) - y(tick)) > 11);
  return svg(
    "svg",
    { class: "chart", viewBox: `0 0 ${WIDTH} ${HEIGHT}`, role: "img", "aria-label": title },
    ticks.filter(hasRoom).map((tick) => [
      svg("line", { x1: LEFT, x2: WIDTH - RIGHT, y1: y(tick), y2: y(tick) }),
      text(LEFT - 6, y(tick) + 4, "end", format(tick)),
    ]),
    text(LEFT, HEIGHT - 4, "start", ends[0]),
    text(WIDTH - RIGHT, HEIGHT - 4, "end", ends[1]),
    series.map(line),
  );
}
