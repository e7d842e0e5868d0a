// The live map: choosing its fields, fetching its points, panning, zooming and picking.
import { get, poll, refresh } from "./api.js";
import { extent } from "./chart.js";
import { find, offer, whole } from "./dom.js";
import { isNumber } from "./fields.js";
import { draw, toPixels } from "./points.js";
import { MANAGED, select, state } from "./state.js";

const NONE = "none";
const SHRINKING = 0.04; // of the spare range, for each picture
const PICK_PIXELS = 14;
const DRAG_PIXELS = 4;
const OFFERED_ELEMENTS = 16; // of an array
const canvas = find("map", HTMLCanvasElement);
const note = find("map-note", HTMLElement);
const menus = ["map-x", "map-y", "map-colour"].map((id) => find(id, HTMLSelectElement));

/** @type {import("./points.js").Points} */
let points = { ids: new Uint32Array(), x: new Float32Array(), y: new Float32Array(), colour: null };
let view = { x: 0, y: 0, scaleX: 1, scaleY: 1 };
/** The range along each axis. It grows at once and shrinks slowly, for a steady view. @type {number[][]} */
let seen = [[], []];
let drawn = ""; // what the picture was made from, so that a paused world costs no drawing
let fits = true; // until the user pans or zooms

/** @type {(type: Component) => string[]} */
const numbersOf = (type) =>
  type.fields
    .filter(isNumber)
    .flatMap(({ name, count }) =>
      Array.from(
        { length: Math.min(count, OFFERED_ELEMENTS) },
        (_, i) => `${type.name}.${name}${count > 1 ? `[${i}]` : ""}`,
      ),
    );

/** The first guess is a component that sounds like a place. */
function offerFields() {
  const types = state.types.components.filter(
    ({ kind, name }) => kind !== "buffer" && !MANAGED.includes(name),
  );
  const numbers = types.flatMap(numbersOf);
  const first = menus[0].length === 0;
  for (const [i, menu] of menus.entries()) offer(menu, i === 2 ? [NONE, ...numbers] : numbers);
  if (!first || numbers.length === 0) return;
  const pairs = types.map(numbersOf).filter((own) => own.length >= 2);
  const guess =
    pairs.find((own) => /pos|place|loca|transform|cell|\.x$/i.test(own[0])) ?? pairs[0] ?? numbers;
  const start = numbers.indexOf(guess[0]);
  for (const [i, menu] of menus.entries())
    menu.value = numbers[start + i] ?? (i === 2 ? NONE : guess[0]);
}

/** @type {(text: string) => ArrayBuffer} */
function decode(text) {
  const characters = atob(text);
  const bytes = new Uint8Array(characters.length);
  for (let i = 0; i < bytes.length; i++) bytes[i] = characters.charCodeAt(i);
  return bytes.buffer;
}

function fit() {
  if (points.x.length === 0) return;
  seen = [points.x, points.y].map((values, axis) => {
    const now = extent(values);
    return extent([...now, ...seen[axis].map((end, i) => end + (now[i] - end) * SHRINKING)]);
  });
  const [[left, right], [bottom, top]] = seen;
  let scaleX = (0.88 * canvas.clientWidth) / (right - left || 1);
  let scaleY = (0.88 * canvas.clientHeight) / (top - bottom || 1);
  // Two fields of one component are likely to have one unit.
  const [xOwner, yOwner] = menus.map((menu) => menu.value.replace(/\.[^.]*$/, ""));
  if (xOwner === yOwner) scaleX = scaleY = Math.min(scaleX, scaleY);
  view = { x: (left + right) / 2, y: (bottom + top) / 2, scaleX, scaleY };
}

function redraw() {
  if (fits) fit();
  const [index, generation] = state.selected?.split(":").map(Number) ?? [];
  const at = points.x.findIndex(
    (_, i) => points.ids[2 * i] === index && points.ids[2 * i + 1] === generation,
  );
  draw(canvas, view, points, at < 0 ? null : [points.x[at], points.y[at]]);
}

function fitAnew() {
  seen = [[], []];
  fits = true;
  drawn = "";
  refresh();
}

poll(canvas, 80, async () => {
  offerFields();
  const [x, y, colour] = menus.map((menu) => menu.value);
  if (!x) {
    note.textContent = "Describe a component's fields to map them.";
    return;
  }
  const reply = await get("map", {
    x,
    y,
    colour: colour === NONE ? null : colour,
    with: state.selected,
  });
  if (x !== menus[0].value || y !== menus[1].value) return;
  const basis = JSON.stringify([reply, state.selected, canvas.clientWidth, canvas.clientHeight]);
  if (basis === drawn) return;
  drawn = basis;
  points = {
    ids: new Uint32Array(decode(reply.entities)),
    x: new Float32Array(decode(reply.x)),
    y: new Float32Array(decode(reply.y)),
    colour: reply.colour === null ? null : new Float32Array(decode(reply.colour)),
  };
  const some = points.x.length < reply.total ? `${whole(points.x.length)} of ` : "";
  note.textContent = `${some}${whole(reply.total)} shown`;
  redraw();
});

/** @type {(event: PointerEvent) => void} */
function pick(event) {
  let [nearest, least] = [-1, PICK_PIXELS];
  for (const [i, x] of points.x.entries()) {
    const [across, down] = toPixels(canvas, view, x, points.y[i]);
    const distance = Math.hypot(across - event.offsetX, down - event.offsetY);
    if (distance < least) [nearest, least] = [i, distance];
  }
  if (nearest >= 0) select(`${points.ids[2 * nearest]}:${points.ids[2 * nearest + 1]}`);
}

/** @type {(event: PointerEvent) => void} */
canvas.onpointerdown = (down) => {
  const start = view;
  let dragged = false;
  canvas.setPointerCapture(down.pointerId);
  canvas.onpointermove = ({ clientX, clientY }) => {
    const [across, along] = [clientX - down.clientX, clientY - down.clientY];
    dragged ||= Math.hypot(across, along) > DRAG_PIXELS;
    if (!dragged) return;
    fits = false;
    view = { ...start, x: start.x - across / start.scaleX, y: start.y + along / start.scaleY };
    redraw();
  };
  canvas.onpointerup = canvas.onpointercancel = (up) => {
    canvas.onpointermove = canvas.onpointerup = null;
    if (!dragged) pick(up);
  };
};

/** @type {(event: WheelEvent) => void} */
canvas.onwheel = (event) => {
  event.preventDefault();
  const times = event.deltaY < 0 ? 1.2 : 1 / 1.2;
  // The point under the pointer stays there.
  const across = (event.offsetX - canvas.clientWidth / 2) * (1 - 1 / times);
  const down = (event.offsetY - canvas.clientHeight / 2) * (1 - 1 / times);
  fits = false;
  view = {
    x: view.x + across / view.scaleX,
    y: view.y - down / view.scaleY,
    scaleX: view.scaleX * times,
    scaleY: view.scaleY * times,
  };
  redraw();
};

canvas.ondblclick = menus[0].onchange = menus[1].onchange = fitAnew;
