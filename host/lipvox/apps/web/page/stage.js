// Recording and listening: the one panel that is shown while a microphone is on.

import { $, notify, refresh, sentence } from "./common.js";
import { openDevices } from "./devices.js";

let current = null;

export const task = () => current?.wish.task;

export function stop() {
  if (!current) return;
  current.socket?.close();
  current.devices?.close();
  current = null;
  $("stage").hidden = true;
  refresh();
}

export async function start(wish, wantsCamera = true) {
  stop();
  notify("");
  const host = $("devices").value === "host", camera = wantsCamera && $("camera").checked;
  const own = (current = { wish: { ...wish, host, camera } });
  say("Starting…", "");
  $("stage").hidden = false;
  $("view").hidden = !camera;
  [$("video").hidden, $("still").hidden, $("mouth").hidden, $("no-mouth").hidden] = [host, true, true, true];
  $("gaps").hidden = true;
  refresh();
  try {
    const lost = () => current === own && fail("The microphone or camera went away. Plug it in, and start again.");
    own.devices = host ? null : await openDevices(camera, $("video"), lost, (has) => ($("gaps").hidden = !has));
  } catch (error) {
    return current === own && fail(error.message);
  }
  if (current === own) connect(own);
  else own.devices?.close(); // stopped while the browser was asking for permission
}

// Goes on with other settings, and the devices as they are.
export function amend(changes) {
  Object.assign(current.wish, changes);
  if (current.socket) connect(current);
}

function connect(own) {
  own.socket?.close();
  const socket = (own.socket = new WebSocket(`${location.origin.replace("http", "ws")}/api/live`));
  const isWanted = () => current === own && own.socket === socket;
  own.isRunning = false;
  socket.onopen = () => socket.send(JSON.stringify({ ...own.wish, rate: own.devices?.rate }));
  socket.onmessage = ({ data }) => {
    const message = JSON.parse(data);
    if (isWanted()) HANDLERS[message.kind](message);
  };
  socket.onclose = () => isWanted() && fail("The connection broke, so the microphone is off. Saved takes are safe; start again.");
}

function fail(text) {
  stop();
  notify(text);
}

function say(lead, word, remark = "", isWarning = false) {
  [$("lead").textContent, $("word").textContent, $("remark").textContent] = [lead, word, remark];
  $("remark").classList.toggle("warn", isWarning);
}

const share = (value) => `${100 * value}%`;

const HANDLERS = {
  ready: () => current.devices.sendTo(current.socket),
  reading({ level, noise, sees, mouth, hint, picture }) {
    if (!current.isRunning && task() === "listen") say("Listening. Say one of your words.", "");
    current.isRunning = true;
    $("level").style.width = share(level);
    $("noise").style.left = share(noise);
    [$("mouth").hidden, $("no-mouth").hidden] = [!mouth, Boolean(mouth && !hint) || !current.wish.camera];
    $("no-mouth").textContent = hint ? sentence(hint) : sees ? "No mouth in view" : "Waiting for pictures";
    mouth?.forEach((value, side) => ($("mouth").style[["left", "top", "width", "height"][side]] = share(value)));
    if (picture) Object.assign($("still"), { src: `data:image/jpeg;base64,${picture}`, hidden: false });
  },
  prompt({ word, count, complaint }) {
    const lead = count ? `Take ${count[0]} of ${count[1]}. Say:` : "Say:";
    say(lead, word, complaint ? sentence(complaint) : "Then pause for a moment.", Boolean(complaint));
  },
  heard({ label, reason }) {
    if (reason) say("Listening.", "…", `Near miss of “${label}”: ${reason}.`, true);
    else say("Listening. Heard:", label);
    refresh();
  },
  changed: refresh,
  done: stop,
  fault: ({ text }) => fail(text),
};
