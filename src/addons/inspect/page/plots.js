// The plots under the map. The server samples them after every step.
import { act, get, poll } from "./api.js";
import { colourOf, curve, extent } from "./chart.js";
import { button, div, fill, find, short, span, whole } from "./dom.js";

const panel = find("plots", HTMLElement);

poll(find("map", HTMLElement), 250, async () => {
  const { plots } = await get("plots");
  const labels = plots.map(({ entity, field }) => (entity ? `${field} of ${entity}` : field));
  fill(panel, labels, () => {
    if (plots.length === 0) return [span("dim", "Press ∿ beside a field to plot it over time.")];
    return plots.map(({ entity, field }, i) => {
      const remove = button("quiet", "×", "Remove this plot", () =>
        act("plots", { entity, field, remove: true }),
      );
      return div("card", div("heading", span("", labels[i]), remove), div("curve"));
    });
  });
  for (const [i, place] of panel.querySelectorAll(".curve").entries()) {
    const { steps, values } = plots[i];
    const [low, high] = extent(values);
    place.replaceChildren(
      curve(values, colourOf(labels[i]), steps),
      div(
        "range",
        span("", `${short(low)} to ${short(high)}`),
        span("", `steps ${whole(steps[0])}–${whole(steps[steps.length - 1])}`),
      ),
    );
  }
});
