// A download button makes its file from the run that drew it. So a press is held back until the page has caught up
// with what was typed before it, and is then passed to the button as it is drawn by that time.
const BUTTON = '[data-testid="stDownloadButton"] button';
const DRAWING = '[data-test-script-state]:not([data-test-script-state="notRunning"]), [data-testid="stSkeleton"]';
const JOB = '[class*="st-key-job-"][class*="-running"]';
const ASK_AGAIN_MS = 3000;

const pause = () => new Promise((resume) => setTimeout(resume, 25));

function start() {
  const page = { asked: 0, answered: 0, send: null, caughtUp };
  const waiting = new Set();
  let passing = false;

  // Resolves once the server has answered every earlier message, and the answers are drawn.
  async function caughtUp() {
    // Sent in the same tick as an edit, the question would confine that edit's run to the fragment.
    await pause();
    const first = page.asked + 1;
    for (let due = 0; page.answered < first || document.querySelector(DRAWING); await pause()) {
      if (Date.now() < due) continue;
      page.send("asked", ++page.asked);
      due = Date.now() + ASK_AGAIN_MS;
    }
  }

  async function download(name) {
    for (;;) {
      await caughtUp();
      const button = [...document.querySelectorAll(BUTTON)].find((it) => nameOf(it) === name && it.checkVisibility());
      if (button || !document.querySelector(JOB)) return press(button);
      while (document.querySelector(JOB)) await pause();
    }
  }

  function press(button) {
    passing = true;
    button?.click();
    passing = false;
  }

  function ask(name) {
    if (waiting.has(name)) return;
    waiting.add(name);
    document.body.classList.add("wf-downloading");
    download(name).finally(() => {
      waiting.delete(name);
      document.body.classList.toggle("wf-downloading", waiting.size > 0);
    });
  }

  // Leaving a box starts a run, which may take the button away before the mouse is let go: no click follows then.
  let pressed = null;
  const pressing = ({ target, button }) => {
    const it = button === 0 && target.closest(`${BUTTON}:enabled`);
    pressed = it && { name: nameOf(it), box: it.getBoundingClientRect() };
  };
  const released = ({ clientX: x, clientY: y }) => {
    const { name, box } = pressed || {};
    if (box && x >= box.left && x <= box.right && y >= box.top && y <= box.bottom) ask(name);
    pressed = null;
  };
  const clicked = (event) => {
    const button = event.target.closest(BUTTON);
    if (!button || passing) return;
    event.stopPropagation();
    ask(nameOf(button));
  };
  document.addEventListener("mousedown", pressing, true);
  document.addEventListener("mouseup", released, true);
  document.addEventListener("click", clicked, true);
  return page;
}

// A button whose label may change, or that shares its label with another, needs a key.
function nameOf(button) {
  const { classList } = button.closest('[data-testid="stElementContainer"]');
  return [...classList].find((it) => it.startsWith("st-key-")) ?? button.querySelector("p").textContent;
}

export default function ({ data, setStateValue }) {
  const page = (window.whyfore ??= start());
  page.send = setStateValue;
  page.answered = data.answered;
}
