// Words, their takes, and training.

import { $, act, button, element, fill, percent, play, refresh, sentence } from "./common.js";
import { start } from "./stage.js";

let chosen = null, lacking = [];

const record = (words, redo = null) => start({ task: "record", words, redo });

$("adding").onsubmit = async (event) => {
  event.preventDefault();
  const words = $("new-words").value.split(/[,،，、]/).filter((word) => word.trim());
  if (await act("add-words", { words })) $("new-words").value = "";
};
$("record-all").onclick = () => record(lacking);
$("train").onclick = $("train-again").onclick = () => act("train");
$("go-back").onclick = () => act("go-back");

function wordRow({ word, takes, enough, open, leftOut, notes }) {
  const name = word ?? "Not commands";
  const remove = () => (!takes.length || confirm(`Delete “${word}” and its ${takes.length} recordings for good?`)) && act("delete-word", { word });
  const takeButton = (take, place) => button(`${place + 1}`, () => {
    chosen = take;
    play("take-sound", { take });
    refresh();
  }, { className: leftOut[place] ? "take warn" : "take", ariaLabel: `Play take ${place + 1}`, ariaPressed: take === open });
  const reason = leftOut[takes.indexOf(open)];
  return element("li", { ariaLabel: name },
    element("div", { className: "row" },
      element("strong", { dir: "auto" }, name),
      word && element("span", { className: takes.length < enough ? "detail" : "detail good" },
        takes.length < enough ? `${takes.length} of ${enough} takes` : `${takes.length} takes`),
      word && button(takes.length < enough ? "Record" : "One more", () => record([word]), { className: "last" }),
      word && button("Delete", remove, { ariaLabel: "Delete word" })),
    takes.length && element("div", { className: "row" }, ...takes.map(takeButton)),
    open && element("div", { className: "row" },
      element("span", { className: "detail" }, `Take ${takes.indexOf(open) + 1}${reason ? ` was left out: ${reason}` : ""}`),
      word && button("Redo", () => record([word], open)),
      button("Delete take", () => act("delete-take", { take: open }))),
    ...notes.map((note) => element("p", { className: "detail warn" }, note)));
}

function notesOn(word, model) {
  const twins = (model?.alike ?? []).filter((pair) => pair.includes(word)).flat().filter((other) => other !== word);
  const notes = twins.map((other) => `Too like “${other}”. Choose another word for one of them.`);
  if (Object.hasOwn(model?.weak ?? {}, word)) {
    notes.push(`Weak: ${percent(model.weak[word])} of its takes were heard. Record more, or choose a longer word.`);
  }
  return notes;
}

function summary({ model, fault }) {
  const lines = fault ? [["bad", sentence(fault)]] : [];
  if (!model) return lines;
  const count = `${model.labels.length} word${model.labels.length > 1 ? "s" : ""}`;
  const senses = model.streams.map((stream) => ({ audio: "sound", video: "lips" })[stream]).join(" and ");
  const tested = model.hit_rate == null ? "" : ` In a test on your takes it heard ${percent(model.hit_rate)}.`;
  lines.push(["good", `The model knows ${count}, by ${senses}.${tested}`]);
  if (model.is_stale) lines.push(["warn", "The takes have changed since. Train again to use them."]);
  return [...lines, ...(model.warnings ?? []).map((warning) => ["detail", sentence(warning)])];
}

export function showTeaching(state) {
  const { model, training, enough_takes: enough } = state;
  const words = state.words.filter(({ word, takes }) => word || takes.length);
  fill($("words"), words.map(({ word, takes }) => ({
    word, takes, enough,
    open: takes.includes(chosen) && chosen,
    leftOut: takes.map((take) => model?.left_out?.[take]),
    notes: word ? notesOn(word, model) : [],
  })), wordRow);
  lacking = words.filter(({ word, takes }) => word && takes.length < enough).map(({ word }) => word);
  $("teach-hint").textContent = words.length
    ? `Takes are saved in ${state.folder}. Press a take's number to play, redo or delete it.`
    : "Type your commands in any language, with commas between. Two syllables or more work best.";
  $("record-all").hidden = !lacking.length;
  $("train").disabled = $("train-again").disabled = Boolean(training) || !words.some(({ takes }) => takes.length);
  $("train-again").hidden = !state.events.some(({ marked }) => marked) || model?.is_stale === false;
  $("train-again").textContent = training ? "Training…" : "Train again";
  $("go-back").hidden = !state.has_previous || Boolean(training);
  $("training").hidden = !training;
  if (training?.done) Object.assign($("progress"), { max: training.total, value: training.done });
  else $("progress").removeAttribute("value");
  $("training-stage").textContent = training ? `Training: ${training.stage}…` : "";
  fill($("model"), training ? [] : summary(state), ([className, text]) => element("p", { className }, text));
}
