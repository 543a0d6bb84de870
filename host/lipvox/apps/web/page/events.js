// Trying the model, and correcting what it heard.

import { $, act, button, element, fill, percent, play } from "./common.js";
import { amend, start, task } from "./stage.js";

const STREAMS = { audio: "sound", video: "lips" };
const ADVICE = {
  "poor fit": "it is not enough like the takes",
  "clipped": "the sound was clipped, so move back",
  "seen but not heard": "the lips moved, but no voice was heard",
};

let shown;
const sensitivity = () => Number($("sensitivity").value);

$("listen").onclick = () => start({ task: "listen", sensitivity: sensitivity() }, shown.model.streams.includes("video"));
$("sensitivity").oninput = () => showEvents(shown);
$("sensitivity").onchange = () => task() === "listen" && amend({ sensitivity: sensitivity() });
$("keep").onchange = () => act("keep", { on: $("keep").checked });

// What the slider would make of an event. Other reasons do not depend on it.
function effect({ reason, confidence }) {
  const passes = confidence >= 1 - sensitivity();
  if (!reason && !passes) return "would be missed at this sensitivity";
  return reason === "poor fit" && passes ? "would be heard at this sensitivity" : "";
}

function marks({ id, label, marked }, words) {
  const mark = (word) => act("mark", { id, word });
  const others = words.filter((word) => word !== label);
  return element("div", { className: "row" },
    button("Play", () => play("event-sound", { id })),
    button("Right", () => mark(label), { ariaPressed: marked?.word === label }),
    others.length && element("select", { ariaLabel: "Wrong, I said", onchange: ({ target }) => mark(others[target.selectedIndex - 1]) },
      element("option", { disabled: true, selected: true }, "Wrong, I said…"),
      ...others.map((word) => element("option", {}, word))),
    button("No command", () => mark(null), { ariaPressed: marked?.word === null }));
}

function eventRow({ event, change, words }) {
  const { label, reason, confidence, streams, marked, intent, slots } = event;
  const meaning = [intent, ...Object.entries(slots).map((slot) => slot.join("="))].filter(Boolean).join(" ");
  const details = [`${percent(confidence)} sure`, streams.map((stream) => STREAMS[stream]).join(" and "), meaning];
  return element("li", { className: reason ? "miss" : "hit" },
    element("div", { className: "row" },
      element("strong", { dir: "auto" }, label),
      element("meter", { value: confidence, ariaLabel: "Confidence" }),
      element("span", { className: "detail" }, details.filter(Boolean).join(" · ")),
      element("span", { className: "detail last" }, new Date(event.time).toLocaleTimeString())),
    reason && element("p", { className: "detail warn" }, `Near miss: ${ADVICE[reason] ?? reason}.`),
    change && element("p", { className: "detail" }, `It ${change}.`),
    event.is_kept && words && marks(event, words),
    marked && element("p", { className: "detail good" },
      marked.word === null ? "Saved as no command." : `Saved as a take of “${marked.word}”.`));
}

export function showEvents(state) {
  shown = state;
  const words = !state.model?.is_foreign && state.words.map(({ word }) => word).filter(Boolean);
  fill($("events"), state.events.map((event) => ({ event, change: effect(event), words })), eventRow);
  $("listen").disabled = !state.model || task() === "listen";
  $("sensitivity-value").value = sensitivity().toFixed(2);
  const command = `lipvox listen ${state.path}${sensitivity() === 0.5 ? "" : ` --sensitivity ${sensitivity()}`}`;
  fill($("try-hint"), [state.model && command], (text) => text
    ? element("span", {}, "Higher accepts more. To listen without this page: ", element("code", {}, text))
    : element("span", {}, "Train first. What is heard then appears below."));
  $("keep-hint").textContent = `The sound and pictures of the last ${state.most_events} events, ${state.most_bytes / 1e6} MB at most, `
    + "then stay in the host's memory. Only those that you mark are saved, and switching off erases the rest.";
}
