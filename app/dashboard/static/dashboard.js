// What the pages do in the browser. They ask for it with data attributes.

const token = document.querySelector("meta[name=token]")?.content;
const TYPING_PAUSE_MS = 300;
const DOUBLE_CLICK_MS = 800; // The systems' default is 500.

// Ask for part of a page, and put it in `element` unless `busy()`. The server has escaped it, and an error is a part too.
// This is not fetch(), which cannot tell how much of a file has been sent.
function loadPart(element, address, { body, headers, onProgress, busy } = {}) {
  return new Promise((resolve) => {
    const request = new XMLHttpRequest();
    request.open(body ? "POST" : "GET", address);
    for (const [name, value] of Object.entries({ "X-Kith-Token": token, ...headers })) request.setRequestHeader(name, value);
    if (onProgress) request.upload.onprogress = onProgress;
    request.onloadend = () => {
      if (request.status === 401 && !(body instanceof URLSearchParams)) location.reload(); // Not over a form being typed.
      else if (!request.getResponseHeader("Content-Security-Policy")) element.replaceChildren(noAnswer(body instanceof File));
      else if (!busy?.()) element.innerHTML = request.responseText;
      element.removeAttribute("aria-busy");
      resolve();
    };
    request.send(body);
  });
}

// For no reply, and for one that is not the dashboard's, such as a proxy's.
function noAnswer(isUpload) {
  const advice = isUpload ? "If the file has changed since you chose it, choose it again." : "Check that it is running.";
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
  if (event.target.matches("input, select, textarea")) {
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
  const fields = form.elements;
  let lastFile; // The name of the file that the kind and the options were checked with.

  function showKind() {
    for (const hint of form.querySelectorAll("[data-kind]")) hint.hidden = hint.dataset.kind !== fields.kind.value;
  }

  function startOver() {
    outcome.replaceChildren();
    showKind();
  }

  // What was right for the last file would garble the next. A file of the same name is that one, mended.
  function forgetOptions() {
    if (!lastFile || fields.file.files[0]?.name === lastFile) return;
    lastFile = undefined;
    for (const field of form.querySelectorAll("select, input:not([type=file])")) {
      if (field.type === "checkbox") field.checked = false;
      else field.value = "";
    }
    showKind();
  }

  // data-field="separator" value="tab": a piece of advice, which the button follows.
  function followAdvice(button) {
    const field = fields[button.dataset.field];
    if (field.type === "checkbox") field.checked = button.value === field.value;
    else field.value = button.value;
    field.closest("details")?.setAttribute("open", "");
    form.requestSubmit(fields.dry_run);
  }

  async function send(event) {
    event.preventDefault();
    const { file, kind, checked = "", ...options } = Object.fromEntries(new FormData(form, event.submitter));
    const query = new URLSearchParams(Object.entries(options).filter(([, value]) => value));
    const headers = { "X-Kith-File": encodeURIComponent(file.name), "X-Kith-Checked": checked };
    const onProgress = ({ loaded, total }) => {
      stage.textContent = loaded < total ? "Sending the file" : options.dry_run ? "Checking every row" : "Importing";
      if (loaded < total) progress.value = loaded / total;
      else progress.removeAttribute("value");
    };
    const setBusy = (busy) => ([fields[0].disabled, sending.hidden] = [busy, !busy]);
    lastFile = file.name;
    fields.kind.value ||= "ratings"; // A check under any kind names the one that fits best.
    startOver();
    onProgress({ loaded: 0, total: file.size });
    setBusy(true);
    await loadPart(outcome, `/dashboard/import/${fields.kind.value}?${query}`, { body: file, headers, onProgress });
    setBusy(false);
    const suggestion = outcome.querySelector("[data-field=kind]");
    const offered = [...fields.kind.options].some((option) => option.value === suggestion?.value);
    if (!kind && offered) followAdvice(suggestion);
    else outcome.scrollIntoView({ block: "nearest" });
  }

  form.addEventListener("input", startOver); // What is imported must be what was checked.
  form.addEventListener("submit", send);
  fields.file.addEventListener("change", forgetOptions);
  outcome.addEventListener("click", ({ target }) => target.dataset.field && followAdvice(target));
  startOver();
}

// data-preview="/address": send the form there as it is typed. One request runs at a time, and the last has every change.
function enablePreview(form) {
  const element = document.getElementById("preview");
  let timer;
  let latest = Promise.resolve();
  const update = () => {
    latest = latest.then(() => loadPart(element, form.dataset.preview, { body: new URLSearchParams(new FormData(form)) }));
  };
  form.addEventListener("input", () => {
    clearTimeout(timer);
    timer = setTimeout(update, TYPING_PAUSE_MS);
  });
  update();
}

// The second click of a double click must neither send a form again nor land on the page that the first one brings.
function guardDoubleClicks() {
  for (const form of document.querySelectorAll("form[method=post]")) {
    form.addEventListener("submit", (event) => {
      if (form.ariaBusy) event.preventDefault();
      form.ariaBusy = "true";
    });
  }
  for (const fieldset of document.querySelectorAll("fieldset[data-after-pause]")) {
    setTimeout(() => (fieldset.disabled = false), DOUBLE_CLICK_MS);
  }
}

// After Back, the browser restores what was chosen last, which is not what this page shows.
function resetForms() {
  for (const form of document.querySelectorAll("form[data-submit-on-change]")) form.reset();
  for (const form of document.forms) form.ariaBusy = null;
}

document.querySelectorAll("form#upload").forEach(enableUpload);
document.querySelectorAll("form[data-preview]").forEach(enablePreview);
for (const element of document.querySelectorAll("[data-part]")) {
  if (element.ariaBusy) loadPart(element, element.dataset.part);
  if (element.dataset.every) keepFresh(element);
}
for (const select of document.querySelectorAll("[data-submit-on-change] select")) {
  select.addEventListener("change", () => select.form.requestSubmit());
}
guardDoubleClicks();
document.addEventListener("keydown", pressKey);
addEventListener("pageshow", (event) => event.persisted && resetForms());
