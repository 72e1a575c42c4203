// Tells the server which box holds text that has not been sent yet.
const BOXES = '[data-testid="stTextInput"], [data-testid="stTextArea"], [data-testid="stNumberInput"]';
let unsent = null;
let told = null;

const nameOf = (box) =>
  [...box.closest('[data-testid="stElementContainer"]').classList].find((it) => it.startsWith("st-key-")) ?? "unnamed";

export default function ({ setStateValue }) {
  const tell = () => {
    if (unsent !== document.activeElement) unsent = null;
    const box = unsent && nameOf(unsent);
    if (box !== told) setStateValue("typing", (told = box));
  };
  const typed = ({ target }) => {
    unsent = target.closest(BOXES) ? target : null;
    tell();
  };
  const pressed = ({ key, target, ctrlKey, metaKey }) => {
    if (key === "Enter" && (target.tagName === "INPUT" || ctrlKey || metaKey)) unsent = null;
  };
  const listening = new AbortController();
  document.addEventListener("input", typed, { capture: true, signal: listening.signal });
  document.addEventListener("keydown", pressed, { capture: true, signal: listening.signal });
  // The end of typing is told late, so that the text arrives first.
  const timer = setInterval(tell, 1000);
  return () => {
    listening.abort();
    clearInterval(timer);
  };
}
