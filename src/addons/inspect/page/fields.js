// The controls for the fields of one value. They are made once, and then kept up to date in place.
import { quote, run } from "./api.js";
import { button, div, html } from "./dom.js";
import { select } from "./state.js";

/**
 * @typedef {object} Place
 * @property {string | null} command The console line that sets a field, up to the field. Null: none can.
 * @property {() => Value | undefined} read Gives the latest value.
 * @property {((field: string) => unknown) | null} plot
 * @property {(() => void)[]} updates Gets a function for each control, which shows the latest value.
 */

const LISTED = 16; // elements that get a control each; a longer array gets one for all

/** @type {(field: Field) => boolean} */
export const isNumber = (field) => field.type !== "char" && field.type !== "entity";

/** @type {(field: Field, text: string) => string} */
function word(field, text) {
  const choice = field.choices.find(({ name }) => name === text);
  return choice ? `${choice.value}` : quote(field.type === "char" ? text : text.trim());
}

/** @type {(field: Field, read: () => Scalar) => HTMLInputElement | HTMLSelectElement} */
function controlFor(field, read) {
  if (field.type === "bool") return html("input", { type: "checkbox" });
  const names = field.choices.map(({ name }) => name);
  if (!names.includes(`${read()}`)) return html("input", { spellcheck: false });
  return html("select", {}, ...names.map((value) => html("option", { value }, value)));
}

/**
 * A control shows the world's value, unless the user has typed in it and not yet pressed Enter.
 * @type {(place: Place, control: HTMLInputElement | HTMLSelectElement, read: () => Scalar, assign: (text: string) => string) => void}
 */
function bind(place, control, read, assign) {
  const box = control instanceof HTMLInputElement && control.type === "checkbox" ? control : null;
  const show = () => {
    if (box) box.checked = Boolean(read());
    else control.value = `${read()}`;
  };
  control.disabled = place.command === null;
  control.onchange = async () => {
    const line = `${place.command} ${assign(box ? `${box.checked}` : control.value)}`;
    control.blur();
    await run(line);
  };
  control.onkeydown = (event) => {
    if (event.key !== "Escape") return;
    show();
    control.blur();
  };
  place.updates.push(() => {
    if (document.activeElement !== control) show();
  });
}

/** @type {(place: Place, field: Field, index: number | null) => HTMLElement} */
function scalarOf(place, field, index) {
  const suffix = index === null ? "" : `[${index}]`;
  const read = () => [place.read()?.[field.name] ?? null].flat()[index ?? 0] ?? null;
  const control = controlFor(field, read);
  control.name = control.ariaLabel = field.name + suffix;
  bind(place, control, read, (text) => `${quote(field.name)}${suffix}=${word(field, text)}`);
  const plot = () => place.plot?.(field.name + suffix);
  return div(
    "scalar",
    control,
    field.type === "entity" &&
      button("quiet link", "→", "Go to this entity", () => read() && select(`${read()}`)),
    isNumber(field) && place.plot && button("quiet", "∿", `Plot ${field.name}${suffix}`, plot),
  );
}

/**
 * Only the elements that the user changed are set, so that the line stays short.
 * @type {(place: Place, field: Field) => HTMLElement}
 */
function arrayOf(place, field) {
  const control = html("input", { name: field.name, ariaLabel: field.name });
  let before = [""];
  control.onfocus = () => {
    before = control.value.split(",");
  };
  /** @type {(text: string, i: number) => string} */
  const assign = (text, i) =>
    text === before[i] ? "" : ` ${quote(field.name)}[${i}]=${word(field, text)}`;
  const read = () => [place.read()?.[field.name]].flat().map(String).join(",");
  bind(place, control, read, (text) => text.split(",").map(assign).join(""));
  return div("scalar", control);
}

/**
 * A type with a size and no described fields is shown as bytes.
 * @type {(place: Place, fields: Field[]) => HTMLElement[]}
 */
export function fieldsOf(place, fields) {
  const bytes = place.read()?.bytes;
  const raw = Array.isArray(bytes)
    ? [{ name: "bytes", type: "u8", count: bytes.length, choices: [] }]
    : [];
  const own = fields.length > 0 ? place : { ...place, plot: null };
  return (fields.length > 0 ? fields : raw).map((field) => {
    const controls =
      field.count === 1 || field.type === "char"
        ? [scalarOf(own, field, null)]
        : field.count > LISTED
          ? [arrayOf(own, field)]
          : Array.from({ length: field.count }, (_, i) => scalarOf(own, field, i));
    return div(
      "field",
      html("span", { title: `${field.name}: ${field.type}` }, field.name),
      div("", ...controls),
    );
  });
}
