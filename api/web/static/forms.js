// The forms that lead to a job. They are sent without leaving the page, so a refusal loses nothing, not even a chosen
// file, and the browser's history never holds a form to send again.

let draftTimer = null;

function typedInto(form) {
  return new URLSearchParams([...new FormData(form)].filter(([, value]) => typeof value === "string"));
}

function keepDraft() {
  const form = document.querySelector("[data-draft]");
  if (!draftTimer || !form) return;
  clearTimeout(draftTimer);
  draftTimer = null;
  const body = typedInto(form);
  // Only a small request may outlive its page.
  fetch(form.dataset.draft, { method: "POST", body, keepalive: `${body}`.length < 60000 }).catch(() => null);
}

function noteChange() {
  clearTimeout(draftTimer);
  draftTimer = setTimeout(keepDraft, 250);
}
on("input", "[data-draft]", noteChange);
on("change", "[data-draft]", () => queueMicrotask(noteChange));
on("click", "a[href]", keepDraft);
addEventListener("pagehide", keepDraft);

addEventListener("pageshow", ({ persisted }) => {
  if (persisted && document.querySelector("[data-draft]")) location.reload();
  for (const form of document.forms) form.removeAttribute("aria-busy");
});

// Until there is a table there is no draft, so the first step's fields are kept in this tab.
const FIRST_STEP = "[data-step=''] :is(textarea, select, input:not([type]))";
const placeOf = (field) => `riskmill:${location.pathname}:${field.name}`;
on("input", FIRST_STEP, (field) => field.value.length < 1e6 && sessionStorage.setItem(placeOf(field), field.value));
for (const field of document.querySelectorAll(FIRST_STEP)) {
  const typed = sessionStorage.getItem(placeOf(field));
  if (typed === null || typed === field.value) continue;
  field.value = typed;
  field.closest("details")?.setAttribute("open", "");
}

function refuse(form, words) {
  form.querySelector(":scope > [data-refusal]")?.remove();
  const note = Object.assign(document.createElement("div"), { className: "problem mt-3", textContent: words });
  note.setAttribute("role", "alert");
  note.toggleAttribute("data-refusal");
  form.append(note);
  note.scrollIntoView({ block: "nearest" });
}

function showAgain(page) {
  for (const empty of page.querySelectorAll("[data-keep]")) {
    const chosen = [...document.querySelectorAll("[type=file]")].find((input) => input.name === empty.name);
    if (!chosen) continue;
    chosen.ariaInvalid = empty.getAttribute("aria-invalid");
    empty.replaceWith(chosen);
  }
  document.querySelector("main").replaceWith(page.querySelector("main"));
  history.replaceState(null, "", document.querySelector("[data-step]").dataset.step || location.href);
  prepareForm();
}

async function sendStep(form, submitter) {
  clearTimeout(draftTimer);
  draftTimer = null;
  const body = new FormData(form, submitter);
  const reply = await ask(form.action, { method: "POST", body, headers: { Accept: "text/html" } });
  if (reply?.redirected) {
    for (const field of document.querySelectorAll(FIRST_STEP)) sessionStorage.removeItem(placeOf(field));
    return location.assign(reply.url);
  }
  const page = reply ? await parsed(reply) : null;
  form.removeAttribute("aria-busy");
  if (page?.querySelector("[data-step]")) showAgain(page);
  else refuse(form, page?.querySelector("[data-refusal]")?.textContent ?? NO_ANSWER);
}

// A second click, while the first is on its way, does nothing.
on("submit", "form[method=post]:not([data-answer], [data-score])", (form, event) => {
  if (form.hasAttribute("aria-busy")) return event.preventDefault();
  form.setAttribute("aria-busy", "true");
  if (!form.matches("[data-step]")) return;
  event.preventDefault();
  sendStep(form, event.submitter);
});

on("change", "[data-target]", (chooser) => {
  for (const role of chooser.form.querySelectorAll("[name^='role.']")) {
    if (role.name === chooser.value) role.value = "target";
    else if (role.value === "target") role.value = "indicator";
  }
  const none = chooser.form.elements.no_target;
  if (none && chooser.value) none.checked = false;
});

// Categories without an order cannot be riskiest at one end.
on("change", "[data-set-all]", (chooser) => {
  for (const row of chooser.value ? chooser.form.querySelectorAll("tbody tr:has(.direction)") : []) {
    const hasOrder = !row.matches("[data-unordered]") || row.querySelector("[name^='grades.']").value.trim();
    if (hasOrder || chooser.value === "auto") row.querySelector(".direction select").value = chooser.value;
  }
});

function mirror(input) {
  const cell = input.closest("td");
  const [above, below = "1"] = (input.value.normalize("NFKC").trim() || "1").split("/");
  const opposite = cell.closest("table").rows[cell.cellIndex].cells[cell.parentNode.rowIndex];
  opposite.textContent = !(above / below > 0) ? "?" : above === "1" ? below : `${below}/${above}`;
}
on("input", "[data-reciprocal] input", mirror);

function prepareForm() {
  document.querySelectorAll("[data-reciprocal] input").forEach(mirror);
  document.querySelector("[aria-invalid=true]")?.focus({ preventScroll: true });
  document.querySelector("[role=alert]")?.scrollIntoView({ block: "center", behavior: "instant" });
}
prepareForm();
