// Streamlit changes the path and the query one after the other, and gives each an entry in the browser's history.
// Back would then stop at a page with the wrong study. Here one click makes one entry, and a change of tab makes none.
export default function () {
  if (window.historyIsTidy) return;
  window.historyIsTidy = true;
  let acted = false;
  for (const type of ["click", "keydown", "change", "drop"]) addEventListener(type, () => (acted = true), true);
  const place = (address) => {
    const { pathname, searchParams } = new URL(address, location.href);
    return `${pathname} ${searchParams.get("study")}`;
  };
  const push = history.pushState.bind(history);
  history.pushState = (state, unused, address) => {
    if (!acted || place(address) === place(location.href)) return history.replaceState(state, unused, address);
    acted = false;
    push(state, unused, address);
  };
}
