// Calling the API, polling it, and telling the user when either fails.
import { find } from "./dom.js";

// The token leaves the address bar, where a screenshot would show it.
const given = new URLSearchParams(location.search).get("token");
if (given) {
  sessionStorage.setItem("token", given);
  history.replaceState(null, "", `/${location.hash}`);
}
const headers = { Authorization: `Bearer ${sessionStorage.getItem("token")}` };

const offline = find("offline", HTMLElement);
const notice = find("notice", HTMLElement);
const NOTICE_MS = 6000;

/** @type {(path: string, options: RequestInit) => Promise<any>} */
async function call(path, options) {
  const response = await fetch(`/api/${path}`, { ...options, headers }).catch(() => null);
  const reply = response ? await response.json() : { error: "The program has ended." };
  if (response?.status === 401)
    reply.error = "Open the address that the program printed, with its token.";
  offline.hidden = response !== null && ![401, 503].includes(response.status);
  offline.textContent = offline.hidden ? "" : reply.error;
  if (!response?.ok) throw new Refusal(reply.error);
  return reply;
}

/** The server's answer to a request that it could not carry out. */
export class Refusal extends Error {}

/**
 * The text of a refusal. Any other error is a fault of the page, and is thrown again.
 * @type {(error: unknown) => string}
 */
export function reason(error) {
  if (error instanceof Refusal) return error.message;
  throw error;
}

/** @type {<Path extends keyof Replies>(path: Path, query?: Record<string, string | number | null>) => Promise<Replies[Path]>} */
export function get(path, query = {}) {
  const pairs = Object.entries(query).filter(([, value]) => value !== null);
  return call(`${path}?${new URLSearchParams(pairs.map(([key, value]) => [key, `${value}`]))}`, {});
}

/** @type {<Path extends keyof Replies>(path: Path, body: object) => Promise<Replies[Path]>} */
export function post(path, body) {
  return call(path, { method: "POST", body: JSON.stringify(body) }).finally(refresh);
}

let noticeTimer = 0;

/**
 * A POST whose refusal is shown to the user.
 * @type {<Path extends keyof Replies>(path: Path, body: object) => Promise<Replies[Path] | null>}
 */
export async function act(path, body) {
  notice.hidden = true;
  try {
    return await post(path, body);
  } catch (error) {
    notice.textContent = reason(error);
    notice.hidden = false;
    clearTimeout(noticeTimer);
    noticeTimer = setTimeout(() => {
      notice.hidden = true;
    }, NOTICE_MS);
    return null;
  }
}

/**
 * Runs a console line, and gives its answer, or null if it was refused.
 * @type {(line: string) => Promise<string | null>}
 */
export const run = async (line) => (await act("console", { line }))?.output ?? null;

/**
 * A name or a text as one word of a console line.
 * @type {(text: string) => string}
 */
export const quote = (text) =>
  `"${text.replace(/["\\]/g, "\\$&").replaceAll("\n", "\\n").replaceAll("\r", "\\r")}"`;

/** @type {Set<() => void>} */
const sleepers = new Set();
let refreshes = 0;

/** Makes every poll run now. */
export function refresh() {
  refreshes++;
  for (const wake of sleepers) wake();
}

/**
 * Calls `update` for as long as `shown` is on the screen, waiting `ms` after each call has ended.
 * So a busy program is never sent a second request for the same thing.
 * @type {(shown: HTMLElement, ms: number, update: () => Promise<void>) => Promise<never>}
 */
export async function poll(shown, ms, update) {
  for (;;) {
    const before = refreshes;
    if (shown.offsetParent || shown === document.body)
      await update().catch(reason).catch(reportError);
    if (before !== refreshes) continue;
    await new Promise((resolve) => {
      const wake = () => {
        clearTimeout(timer);
        sleepers.delete(wake);
        resolve(null);
      };
      const timer = setTimeout(wake, offline.hidden ? ms : Math.max(ms, 2000));
      sleepers.add(wake);
    });
  }
}
