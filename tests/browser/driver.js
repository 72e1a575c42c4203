// Runs before every page: takes the motion out of it, and tells driver.py when it has come to rest.
(() => {
  const motionless = new CSSStyleSheet();
  motionless.replaceSync("*, ::before, ::after { transition: none !important; animation-duration: 0s !important; }");
  document.adoptedStyleSheets.push(motionless);

  // While a section unfolds it clips its content. Playwright scrolls that into view, and it slides back under the click.
  const animate = Element.prototype.animate;
  Element.prototype.animate = function (frames) {
    const animation = animate.call(this, frames, 0);
    queueMicrotask(() => animation.dispatchEvent(new Event("finish")));
    return animation;
  };

  const all = (selector) => [...document.querySelectorAll(selector)];
  const AWAITED = {
    start: () => !window.whyfore,
    job: () => all('[class*="st-key-job-"][class*="-running"]').length,
    run: () => all('[data-stale="true"]').length,
    chart: () => all(".stPlotlyChart").some((it) => it.checkVisibility() && !it.querySelector(".main-svg")),
    image: () => all("img").some((it) => !it.complete),
    font: () => document.fonts.status === "loading",
  };
  const awaited = () => Object.keys(AWAITED).filter((name) => AWAITED[name]());
  const pause = () => new Promise((resume) => setTimeout(resume, 40));
  const frame = () => new Promise(requestAnimationFrame);

  // An element that measures itself does so in one frame, and takes its size in the next.
  async function still(measure) {
    for (let before; before !== (before = measure()); await frame()) await frame();
  }

  window.driver = {
    async settled() {
      do {
        while (awaited().length) await pause();
        await window.whyfore.caughtUp();
        await still(() => all(".stMainBlockContainer")[0]?.offsetHeight ?? 0);
      } while (awaited().length);
      return true;
    },
    centre: (element) =>
      still(() => {
        element.scrollIntoView({ block: "center", behavior: "instant" });
        return element.getBoundingClientRect().top;
      }),
    state: () => ({
      awaited: awaited(),
      asked: window.whyfore?.asked,
      answered: window.whyfore?.answered,
      skeletons: all('[data-testid="stSkeleton"]').length,
      ...all(".stApp")[0]?.dataset,
    }),
  };
})();
