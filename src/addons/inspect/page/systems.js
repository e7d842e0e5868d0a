// The systems with their times and switches, the thread count, and the predicted speed-up.
import { act, get, poll, quote, run } from "./api.js";
import { colourOf, curve, meter } from "./chart.js";
import { div, fill, find, html, short, span, table, whole } from "./dom.js";
import { scheduleOf } from "./schedule.js";
import { state } from "./state.js";

const panel = find("systems", HTMLElement);
const threads = find("threads", HTMLInputElement);

/** @type {(system: System, view: boolean) => HTMLElement} */
function switchOf({ name, enabled }, view) {
  const box = html("input", { type: "checkbox", checked: enabled, name });
  box.disabled = view || Boolean(state.world?.read_only);
  box.onchange = async () => {
    if ((await run(`${box.checked ? "enable" : "disable"} ${quote(name)}`)) === null)
      box.checked = enabled;
  };
  const swatch = span("swatch");
  swatch.style.background = colourOf(name);
  return html("label", {}, box, swatch, name);
}

/** @type {(phases: Phase[], profile: Profile) => void} */
function showSystems(phases, profile) {
  const systems = phases.flatMap((phase) => phase.systems.map((system) => ({ system, phase })));
  fill(panel, [phases, state.world?.read_only], () => [
    table(
      ["system", "phase", " entities", " mean ms", " worst ms", " at step", "latest steps"],
      systems.map(({ system, phase }) => [
        switchOf(system, phase.view),
        span("dim", phase.name),
        ...Array.from({ length: 5 }, () => div("figure")),
      ]),
    ),
  ]);
  const measured = new Map(profile.systems.map((system) => [system.name, system]));
  const cells = systems.flatMap(({ system: { name } }) => {
    const { entities = 0, mean_ms = 0, times = null } = measured.get(name) ?? {};
    const spikes = times
      ? [times.worst_ms.toFixed(3), whole(times.worst_step), curve(times.recent_ns, colourOf(name))]
      : ["", "", ""];
    return [whole(entities), mean_ms.toFixed(3), ...spikes];
  });
  for (const [i, place] of panel.querySelectorAll(".figure").entries())
    place.replaceChildren(cells[i]);
}

poll(panel, 500, async () => {
  const [{ phases }, profile] = await Promise.all([get("schedule"), get("profile")]);
  showSystems(phases, profile);
  fill(find("schedule", HTMLElement), phases, () => scheduleOf(phases));
  find("step-times", HTMLElement).textContent =
    `a step: median ${short(profile.median_ms)} ms, 99% ${short(profile.p99_ms)} ms`;
  if (document.activeElement !== threads) threads.value = `${state.world?.threads ?? ""}`;
});

poll(panel, 2000, async () => {
  const { predictions } = await get("prediction");
  const best = Math.max(...predictions.map(({ speedup }) => speedup));
  const rows = predictions.map(({ cores, speedup, serial_fraction, limit }) => [
    `${cores}`,
    `${speedup.toFixed(1)}×`,
    meter(speedup / best),
    `${(100 * serial_fraction).toFixed(1)}%`,
    limit,
  ]);
  fill(find("prediction", HTMLElement), predictions, () => [
    rows.length
      ? table([" cores", " speed-up", "", " serial", "limited most by"], rows)
      : span("dim", "No step has been measured yet."),
  ]);
});

threads.onchange = () => act("threads", { threads: threads.valueAsNumber });
find("restart", HTMLButtonElement).onclick = () => act("profile", {});
