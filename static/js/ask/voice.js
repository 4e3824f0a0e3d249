// Speech in and out, each where the browser has it.

import { byId } from "../dom.js";

const Recognition = window.SpeechRecognition ?? window.webkitSpeechRecognition;
const synthesis = window.speechSynthesis;

const PROBLEMS = {
  "not-allowed": "The browser may not use the microphone. Allow it in the site settings.",
  "service-not-allowed": "The browser’s speech service is turned off.",
  "audio-capture": "No microphone was found.",
  "no-speech": "Nothing was heard.",
  network: "The browser could not reach its speech service.",
};

let recognition = null;

export const mode = () => (byId("aloud").checked ? "voice" : "text");

export function say(text) {
  synthesis?.speak(new SpeechSynthesisUtterance(text.replace(/\/sessions\/\S+/g, "")));
}

export function hush() {
  synthesis?.cancel();
  recognition?.abort();
}

function listen(onQuestion) {
  const box = byId("question");
  hush();
  byId("voice-problem").textContent = "";
  byId("speak").setAttribute("aria-pressed", true);
  recognition = Object.assign(new Recognition(), { interimResults: true, lang: navigator.language });
  recognition.onresult = ({ results }) => {
    box.value = Array.from(results, (result) => result[0].transcript).join("");
    if (results[results.length - 1].isFinal) onQuestion();
  };
  recognition.onerror = ({ error }) => {
    if (error !== "aborted") byId("voice-problem").textContent = PROBLEMS[error] ?? `Speech recognition failed: ${error}.`;
  };
  recognition.onend = () => {
    recognition = null;
    byId("speak").setAttribute("aria-pressed", false);
  };
  recognition.start();
}

/** `onQuestion` is called when a spoken question stands whole in the box. */
export function offer(onQuestion) {
  byId("speak").hidden = !Recognition;
  byId("aloud-option").hidden = !synthesis;
  byId("voice-note").hidden = !Recognition && !synthesis;
  byId("speak").addEventListener("click", () => (recognition ? recognition.stop() : listen(onQuestion)));
  byId("aloud").addEventListener("change", hush);
}
