// Drawing the map's points, its grid and its legend on a canvas.
import { extent } from "./chart.js";
import { short } from "./dom.js";

/** @typedef {{ids: Uint32Array, x: Float32Array, y: Float32Array, colour: Float32Array | null}} Points */
/** The world's point at the canvas's centre, and CSS pixels for each unit. @typedef {{x: number, y: number, scaleX: number, scaleY: number}} View */

const SHADES = 32;
const GRID_PIXELS = 90; // at least, between lines
const ROUND_UP_TO = 3000; // points; more are drawn as squares, which is several times as fast

/** From violet through teal to amber. */
const shades = Array.from(
  { length: SHADES },
  (_, i) => `oklch(${62 + 0.8 * i}% 0.16 ${295 - 7 * i})`,
);

/** @type {(canvas: HTMLCanvasElement, view: View, x: number, y: number) => [number, number]} */
export const toPixels = (canvas, view, x, y) => [
  canvas.width / devicePixelRatio / 2 + (x - view.x) * view.scaleX,
  canvas.height / devicePixelRatio / 2 - (y - view.y) * view.scaleY,
];

/** @type {(centre: number, scale: number, pixels: number) => number[]} */
function ticks(centre, scale, pixels) {
  const power = 10 ** Math.floor(Math.log10(GRID_PIXELS / scale));
  const gap = power * ([1, 2, 5].find((times) => times * power * scale >= GRID_PIXELS) ?? 10);
  const first = Math.ceil((centre - pixels / 2 / scale) / gap);
  return Array.from({ length: Math.ceil(pixels / GRID_PIXELS) }, (_, i) => (first + i) * gap);
}

/** @type {(pen: CanvasRenderingContext2D, view: View) => void} */
function drawGrid(pen, view) {
  const { clientWidth: width, clientHeight: height } = pen.canvas;
  /** @type {(value: number, line: number[], at: [number, number]) => void} */
  const mark = (value, [x, y, across, down], at) => {
    pen.fillStyle = "#161d28";
    pen.fillRect(x, y, across, down);
    pen.fillStyle = "#6b788b";
    pen.fillText(`${Number(value.toPrecision(7))}`, ...at);
  };
  for (const x of ticks(view.x, view.scaleX, width)) {
    const at = Math.round(toPixels(pen.canvas, view, x, 0)[0]);
    mark(x, [at, 0, 1, height], [at + 4, height - 6]);
  }
  for (const y of ticks(view.y, view.scaleY, height)) {
    const at = Math.round(toPixels(pen.canvas, view, 0, y)[1]);
    mark(y, [0, at, width, 1], [6, at - 4]);
  }
}

/** @type {(pen: CanvasRenderingContext2D, low: number, high: number) => void} */
function drawLegend(pen, low, high) {
  const left = pen.canvas.clientWidth - 4 * SHADES - 14;
  for (const [i, shade] of shades.entries()) {
    pen.fillStyle = shade;
    pen.fillRect(left + 4 * i, 14, 4, 7);
  }
  pen.fillStyle = "#8a97aa";
  pen.fillText(short(low), left, 35);
  pen.textAlign = "right";
  pen.fillText(short(high), left + 4 * SHADES, 35);
}

/** @type {(canvas: HTMLCanvasElement, view: View, points: Points, ring: [number, number] | null) => void} */
export function draw(canvas, view, points, ring) {
  canvas.width = canvas.clientWidth * devicePixelRatio;
  canvas.height = canvas.clientHeight * devicePixelRatio;
  const pen = canvas.getContext("2d");
  if (!pen) return;
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.font = "11px Inter, system-ui, sans-serif";
  drawGrid(pen, view);

  const [low, high] = extent(points.colour ?? []);
  const count = points.x.length;
  const size = Math.min(Math.max(200 / Math.sqrt(count), 1.7), 8);
  /** The points of each shade, and last those with no colour. @type {number[][]} */
  const groups = Array.from({ length: SHADES + 1 }, () => []);
  for (let i = 0; i < count; i++) {
    const share = points.colour ? (points.colour[i] - low) / (high - low || 1) : 0.3;
    (groups[Math.round(share * (SHADES - 1))] ?? groups[SHADES]).push(i);
  }
  const [left, top] = toPixels(canvas, view, view.x, view.y);
  pen.globalAlpha = 0.85;
  for (const [shade, group] of groups.entries()) {
    pen.fillStyle = shades[shade] ?? "#6b788b";
    pen.beginPath();
    for (const i of group) {
      const x = left + (points.x[i] - view.x) * view.scaleX - size / 2;
      const y = top - (points.y[i] - view.y) * view.scaleY - size / 2;
      if (count > ROUND_UP_TO) pen.fillRect(x, y, size, size);
      else pen.roundRect(x, y, size, size, size);
    }
    pen.fill();
  }
  pen.globalAlpha = 1;
  if (points.colour) drawLegend(pen, low, high);
  if (!ring) return;
  pen.strokeStyle = "#fff";
  pen.lineWidth = 2;
  pen.beginPath();
  pen.arc(...toPixels(canvas, view, ...ring), 9, 0, 2 * Math.PI);
  pen.stroke();
}
