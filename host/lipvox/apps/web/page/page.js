// Keeps the page in step with the host, whose folder the command line may change too.

import { $, LOST, ask, notify } from "./common.js";
import { showEvents } from "./events.js";
import { stop } from "./stage.js";
import { showTeaching } from "./teach.js";

let timer, asked = 0, answered = 0;

async function update() {
  clearTimeout(timer);
  const turn = ++asked;
  let state, fault;
  try {
    state = await (await ask("state")).json();
  } catch (error) {
    fault = error.message;
  }
  if (turn < answered) return; // a later answer came first
  answered = turn;
  $("offline").hidden = !fault;
  $("offline").textContent = fault === LOST ? `${LOST} This page reconnects by itself.` : fault;
  if (turn === asked) timer = setTimeout(update, state?.training ? 400 : 2000);
  if (state) {
    if (turn === asked) $("keep").checked = state.is_keeping;
    showTeaching(state);
    showEvents(state);
  }
}

for (const [id, property] of [["devices", "value"], ["camera", "checked"], ["sensitivity", "value"]]) {
  $(id)[property] = JSON.parse(localStorage.getItem(id)) ?? $(id)[property];
  $(id).addEventListener("change", () => localStorage.setItem(id, JSON.stringify($(id)[property])));
}
$("devices").onchange = $("camera").onchange = $("stop").onclick = stop;
$("dismiss").onclick = () => notify("");
addEventListener("refresh", update);
update();
