// The header: the clock, pausing, stepping, and the slider that rewinds.
import { act, get, poll } from "./api.js";
import { find, whole } from "./dom.js";
import { state } from "./state.js";

const pause = find("pause", HTMLButtonElement);
const slider = find("slider", HTMLInputElement);
const RATE_MS = 1000;

let lastRate = { step: 0, ms: 0 };
let held = false; // the slider is being moved, so it stays where the user puts it
let rewinding = false;

/** @type {(world: World) => void} */
function showClock(world) {
  document.title = world.title ? `${world.title} · Weft` : "Weft";
  document.body.classList.toggle("read-only", world.read_only);
  find("title", HTMLElement).textContent = world.title;
  find("clock", HTMLElement).textContent = whole(world.step);
  find("count", HTMLElement).textContent = whole(world.entities);
  pause.textContent = world.paused ? "Resume" : "Pause";
  const ms = performance.now();
  if (lastRate.ms && ms - lastRate.ms < RATE_MS) return;
  const rate = lastRate.ms ? ((world.step - lastRate.step) * 1000) / (ms - lastRate.ms) : 0;
  find("rate", HTMLElement).textContent = whole(Math.max(rate, 0));
  lastRate = { step: world.step, ms };
}

poll(document.body, 250, async () => {
  const [world, history] = await Promise.all([get("world"), get("history")]);
  state.world = world;
  showClock(world);
  if (held || rewinding) return;
  state.kept = history.steps;
  slider.max = `${Math.max(state.kept.length - 1, 0)}`;
  slider.value = `${state.kept.filter((step) => step <= world.step).length - 1}`;
  slider.disabled = world.read_only || state.kept.length === 0;
  find("oldest", HTMLElement).textContent = history.too_large
    ? "too large to rewind"
    : whole(state.kept[0] ?? world.step);
});

pause.onclick = () => act("time", { paused: pause.textContent === "Pause" });
find("step", HTMLButtonElement).onclick = () => act("time", { steps: 1 });

slider.onpointerdown = () => {
  held = true;
  act("time", { paused: true });
};
for (const end of ["pointerup", "pointercancel"])
  addEventListener(end, () => {
    held = false;
  });

// One rewind at a time, and then one to wherever the slider has got to.
slider.oninput = async () => {
  if (rewinding) return;
  rewinding = true;
  for (let done = -1; done !== slider.valueAsNumber; ) {
    done = slider.valueAsNumber;
    const wanted = state.kept[done];
    // A running world may have dropped that snapshot since the list was fetched.
    await act("time", { paused: true });
    const kept = await get("history").catch(() => null);
    await act("time", { rewind: kept?.steps.find((step) => step >= wanted) ?? wanted });
  }
  rewinding = false;
};
