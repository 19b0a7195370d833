// What the pages do in the browser. They ask for it with data attributes.

const token = document.querySelector("meta[name=token]")?.content;

// Ask for part of a page, and put it in `element` unless `busy()`. The server has escaped it, and an error is a part too.
// This is not fetch(), which cannot tell how much of a file has been sent.
function loadPart(element, address, { file, onProgress, busy } = {}) {
  return new Promise((resolve) => {
    const request = new XMLHttpRequest();
    request.open(file ? "POST" : "GET", address);
    request.setRequestHeader("X-Kith-Token", token);
    if (onProgress) request.upload.onprogress = onProgress;
    request.onloadend = () => {
      if (request.status === 401) location.reload();
      else if (!request.getResponseHeader("Content-Security-Policy")) element.replaceChildren(noAnswer(file));
      else if (!busy?.()) element.innerHTML = request.responseText;
      element.removeAttribute("aria-busy");
      resolve();
    };
    request.send(file);
  });
}

// For no reply, and for one that is not the dashboard's, such as a proxy's.
function noAnswer(file) {
  const advice = file ? "If the file has changed since you chose it, choose it again." : "Check that it is running.";
  const textContent = `Kith did not answer. ${advice}`;
  return Object.assign(document.createElement("p"), { className: "notice bad", role: "alert", textContent });
}

async function keepFresh(element) {
  const selected = () => !getSelection().isCollapsed && element.contains(getSelection().anchorNode);
  const busy = () => selected() || element.contains(document.activeElement);
  for (;;) {
    await new Promise((wake) => setTimeout(wake, 1000 * element.dataset.every));
    if (!document.hidden) await loadPart(element, element.dataset.part, { busy });
  }
}

// data-key="s": that key presses the button, follows the link or enters the field.
function pressKey(event) {
  if (event.ctrlKey || event.metaKey || event.altKey || event.repeat || event.isComposing || !event.key) return;
  if (event.target.matches("input, select")) {
    if (event.key === "Escape" || (event.key === "Enter" && event.target.name === "note")) event.target.blur();
    return;
  }
  const target = document.querySelector(`[data-key="${CSS.escape(event.key.toLowerCase())}"]`);
  if (!target) return;
  event.preventDefault();
  if (target.matches("input")) target.focus();
  else target.click();
}

// The file is the request's whole body, so that neither side holds it in memory.
function enableUpload(form) {
  const [outcome, sending] = ["outcome", "sending"].map((id) => document.getElementById(id));
  const [stage, progress] = sending.children;

  function startOver() {
    outcome.replaceChildren();
    for (const hint of form.querySelectorAll("[data-kind]")) hint.hidden = hint.dataset.kind !== form.elements.kind.value;
  }

  async function send(event) {
    event.preventDefault();
    const { file, kind, ...options } = Object.fromEntries(new FormData(form, event.submitter));
    const query = new URLSearchParams(Object.entries(options).filter(([, value]) => value));
    const onProgress = ({ loaded, total }) => {
      stage.textContent = loaded < total ? "Sending the file" : options.dry_run ? "Checking every row" : "Importing";
      if (loaded < total) progress.value = loaded / total;
      else progress.removeAttribute("value");
    };
    const setBusy = (busy) => ([form.elements[0].disabled, sending.hidden] = [busy, !busy]);
    startOver();
    onProgress({ loaded: 0, total: file.size });
    setBusy(true);
    await loadPart(outcome, `/dashboard/import/${kind}?${query}`, { file, onProgress });
    setBusy(false);
    outcome.scrollIntoView({ block: "nearest" });
  }

  form.addEventListener("input", startOver); // What is imported must be what was checked.
  form.addEventListener("submit", send);
  startOver();
}

document.querySelectorAll("form#upload").forEach(enableUpload);
for (const element of document.querySelectorAll("[data-part]")) {
  if (element.dataset.every) keepFresh(element);
  else loadPart(element, element.dataset.part);
}
for (const select of document.querySelectorAll("[data-submit-on-change] select")) {
  select.addEventListener("change", () => select.form.requestSubmit());
}
document.addEventListener("keydown", pressKey);
