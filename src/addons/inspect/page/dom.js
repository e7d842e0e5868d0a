// Making elements. Strings become text nodes, so nothing from the world is ever parsed as markup.

/** @typedef {Node | string | null | false} Child */

/** @type {(children: Child[]) => (Node | string)[]} */
const present = (children) => children.filter((child) => child !== null && child !== false);

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]>} properties
 * @param {Child[]} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function html(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...present(children));
  return element;
}

/** @type {(tag: string, attributes: Record<string, string | number>, ...children: Child[]) => SVGElement} */
export function svg(tag, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, `${value}`);
  element.append(...present(children));
  return element;
}

/** @type {(className: string, ...children: Child[]) => HTMLElement} */
export const div = (className, ...children) => html("div", { className }, ...children);

/** @type {(className: string, ...children: Child[]) => HTMLElement} */
export const span = (className, ...children) => html("span", { className }, ...children);

/** @type {(className: string, text: string, title: string, onclick: () => unknown) => HTMLButtonElement} */
export const button = (className, text, title, onclick) =>
  html("button", { type: "button", className, title, onclick }, text);

/** @type {<T extends HTMLElement>(id: string, type: new () => T) => T} */
export function find(id, type) {
  const element = document.getElementById(id);
  if (element instanceof type) return element;
  throw new Error(`the page lacks #${id}`);
}

/** @type {WeakMap<Element, string>} */
const shown = new WeakMap();

/**
 * Builds the children anew only if `basis` has changed, so that clicks and focus survive a poll.
 * @type {(parent: Element, basis: unknown, build: () => Child[]) => void}
 */
export function fill(parent, basis, build) {
  const text = JSON.stringify(basis);
  if (shown.get(parent) === text) return;
  shown.set(parent, text);
  parent.replaceChildren(...present(build()));
}

/**
 * Keeps the choice, if it is still offered.
 * @type {(menu: HTMLSelectElement, choices: string[]) => void}
 */
export function offer(menu, choices) {
  const chosen = menu.value;
  fill(menu, choices, () => choices.map((value) => html("option", { value }, value)));
  if (choices.includes(chosen)) menu.value = chosen;
}

/**
 * A heading that starts with a space marks a column of numbers.
 * @type {(headings: string[], rows: Child[][]) => HTMLElement}
 */
export function table(headings, rows) {
  /** @type {(tag: "th" | "td", cells: Child[]) => HTMLElement} */
  const row = (tag, cells) =>
    html(
      "tr",
      {},
      ...cells.map((cell, i) =>
        html(tag, { className: headings[i][0] === " " ? "number" : "" }, cell),
      ),
    );
  return html("table", {}, row("th", headings), ...rows.map((cells) => row("td", cells)));
}

/** @type {(skip: number, size: number, total: number, turn: (skip: number) => void) => Child} */
export function pager(skip, size, total, turn) {
  if (skip === 0 && total <= size) return null;
  const last = Math.max(Math.ceil(total / size) - 1, 0) * size;
  return div(
    "pager",
    button("quiet", "«", "First page", () => turn(0)),
    button("quiet", "‹", "Previous page", () => turn(Math.max(skip - size, 0))),
    `${whole(skip + 1)}–${whole(Math.min(skip + size, total))} of ${whole(total)}`,
    button("quiet", "›", "Next page", () => turn(Math.min(skip + size, last))),
    button("quiet", "»", "Last page", () => turn(last)),
  );
}

/** @type {(value: number) => string} */
export const whole = (value) => Math.round(value).toLocaleString("en-US");

/** @type {(value: number) => string} */
export const short = (value) => `${Number(value.toPrecision(4))}`;
