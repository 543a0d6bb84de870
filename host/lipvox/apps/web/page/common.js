// Talking to the host, and making elements. A string given to `element` is always text, never markup.

export const $ = (id) => document.getElementById(id);

export function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.filter(Boolean));
  return made;
}

export const button = (text, onclick, properties) => element("button", { onclick, ...properties }, text);
export const percent = (share) => `${Math.round(100 * share)}%`;
export const sentence = (text) => text.replace(/^[a-z]+ /, (word) => word[0].toUpperCase() + word.slice(1)) + (text.endsWith(".") ? "" : ".");

export function notify(text) {
  $("notice-text").textContent = text ? sentence(text) : "";
  $("notice").hidden = !text;
}

export const LOST = "The connection to lipvox is lost. Check that “lipvox serve” is running and that the network is up.";

export async function ask(name, body = {}) {
  const request = { method: "POST", body: JSON.stringify(body), signal: AbortSignal.timeout(15_000) };
  const response = await fetch(`api/${name}`, request).catch(() => {
    throw new Error(LOST);
  });
  if (!response.ok) throw new Error(await response.text());
  return response;
}

export const refresh = () => dispatchEvent(new Event("refresh"));

export async function act(name, body) {
  notify("");
  const isDone = await ask(name, body).then(() => true, (error) => notify(error.message));
  refresh();
  return isDone;
}

const player = new Audio();
export async function play(name, body) {
  try {
    const sound = await (await ask(name, body)).blob();
    URL.revokeObjectURL(player.src);
    player.src = URL.createObjectURL(sound);
    await player.play();
  } catch (error) {
    if (error.name !== "AbortError") notify(error.message); // that one only means that another sound took over
  }
}

// Keeps each row whose facts are unchanged, so that focus and an open menu survive new events.
export function fill(list, items, make) {
  const old = new Map([...list.children].map((row) => [row.facts, row]));
  const rows = items.map((item) => {
    const facts = JSON.stringify(item);
    return old.get(facts) ?? Object.assign(make(item), { facts });
  });
  for (const row of old.values()) if (!rows.includes(row)) row.remove();
  rows.forEach((row, place) => list.children[place] === row || list.insertBefore(row, list.children[place] ?? null));
}
