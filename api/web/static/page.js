// What the pages do without loading again. Every behaviour hangs on a data attribute.

function on(type, selector, handle) {
  document.addEventListener(type, (event) => {
    const element = event.target.closest(selector);
    if (element) handle(element, event);
  });
}

function say(output, kind, lines) {
  output.replaceChildren(
    ...lines.map((line) => Object.assign(document.createElement("div"), { className: kind, textContent: line })),
  );
}

// Fetches HTML of our own into an element, or says what went wrong.
async function load(element, url, options) {
  try {
    const reply = await fetch(url, options);
    if (reply.ok) element.innerHTML = await reply.text();
    else say(element, "problem", [(await reply.json()).detail]);
  } catch {
    say(element, "problem", ["The service did not answer. Load the page again."]);
  }
}

on("click", "[data-load]", async (button) => {
  await load(button.closest("[data-part]"), button.dataset.load);
  document.getElementById(button.id)?.focus();
});

on("submit", "[data-answer]", (form, event) => {
  event.preventDefault();
  load(form.querySelector("output"), form.action, { method: "POST", body: new FormData(form) });
});

// A larger file is scored by the workers, as a job.
const QUEUED_BYTES = 5e6;

function scoringRequest(form, submitter) {
  const body = new FormData(form, submitter);
  const reading = {};
  for (const { name, value } of form.querySelectorAll("[data-reading] [name]")) {
    body.delete(name);
    if (value.trim()) reading[name.replace("reading.", "")] = value;
  }
  body.set("reading", JSON.stringify(reading));
  if (!body.get("file").name) body.set("file", new File([form.querySelector("textarea").value], "rows"));
  return body;
}

async function saveScores(output, reply, fileName) {
  const download = `${fileName.replace(/\.\w+$/, "")} - predictions.csv`;
  Object.assign(document.createElement("a"), { href: URL.createObjectURL(await reply.blob()), download }).click();
  const notices = reply.headers.get("Riskmill-Notice")?.split(", ").map(decodeURIComponent) ?? [];
  say(output, "notices ps-3", [`Saved as ${download}.`, ...notices]);
}

on("submit", "[data-score]", async (form, event) => {
  event.preventDefault();
  const [output, offer] = [form.querySelector("output"), form.querySelector("[name=allow_absent]")];
  // The offer to go on without a column repeats whatever was asked last.
  if (event.submitter !== offer) form.asked = event.submitter;
  const reviewing = form.asked?.matches("[data-review]");
  const body = scoringRequest(form, event.submitter);
  const queued = body.get("file").size > QUEUED_BYTES;
  if (queued) body.set("queue", "true");
  if (!reviewing || queued) body.delete("csrf_token");
  if (!reviewing || !body.get("previous").name) body.delete("previous");
  const url = !reviewing ? form.action : queued ? form.asked.dataset.review : form.asked.formAction;
  say(output, "", [queued ? "Sending the file…" : "Scoring…"]);
  const reply = await fetch(url, { method: "POST", body }).catch(() => null);
  if (!reply) return say(output, "problem", ["The service did not answer. Try again."]);
  const problem = reply.ok ? null : await reply.json();
  offer.hidden = problem?.field !== "allow_absent";
  if (problem) say(output, "problem", [problem.detail]);
  else if (queued) location.assign(`/jobs/${(await reply.json()).id}`);
  else if (reviewing) output.innerHTML = await reply.text();
  else await saveScores(output, reply, body.get("file").name);
});

function showPrice(slider) {
  const section = slider.closest("[data-prices]");
  const [price, caught, missed, alarms, quiet] = JSON.parse(section.dataset.prices)[slider.value];
  const share = (part, rest) => `${part.toLocaleString()} (${Math.round((100 * part) / (part + rest))}%)`;
  const words = {
    price: price === null ? "what makes every grade count alike" : `${price} false alarm${price === 1 ? "" : "s"}`,
    caught: share(caught, missed),
    missed: share(missed, caught),
    false_alarms: share(alarms, quiet),
  };
  for (const element of section.querySelectorAll("[data-shows]")) element.textContent = words[element.dataset.shows];
  slider.ariaValueText = words.price;
  const again = section.querySelector("[data-again]");
  again.href = `${again.dataset.again}&miss_cost=${price ?? ""}`;
}

on("input", "[data-prices] input", showPrice);
document.querySelectorAll("[data-prices] input").forEach(showPrice);

on("submit", "[data-confirm]", (form, event) => confirm(form.dataset.confirm) || event.preventDefault());

on("change", "[data-set-all]", (chooser) => {
  if (!chooser.value) return;
  for (const select of chooser.form.querySelectorAll(`select[name^="${chooser.dataset.setAll}"]`)) select.value = chooser.value;
});

function mirror(input) {
  const cell = input.closest("td");
  const [above, below = "1"] = (input.value.trim() || "1").split("/");
  const opposite = cell.closest("table").rows[cell.cellIndex].cells[cell.parentNode.rowIndex];
  opposite.textContent = !(above / below > 0) ? "?" : above === "1" ? below : `${below}/${above}`;
}
on("input", "[data-reciprocal] input", mirror);
document.querySelectorAll("[data-reciprocal] input").forEach(mirror);

for (const time of document.querySelectorAll("time")) {
  time.textContent = new Date(time.dateTime).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
}
document.querySelector("[role=alert]")?.scrollIntoView({ block: "center", behavior: "instant" });

// MLflow opens its assistant on a first visit, and this service does not offer it.
localStorage.setItem("mlflow.assistant.fab.autoOpenedOnFirstLoad_v1", "true");

async function follow(progress, pause) {
  try {
    const status = await (await fetch(progress.dataset.status)).json();
    if (status.ended || status.status === 404) return location.reload();
    progress.innerHTML = status.html ?? progress.innerHTML;
    if (status.chart) drawChart(document.getElementById("preview"), status.chart);
  } catch {
    // The service is restarting; the job goes on without it.
  }
  setTimeout(follow, pause, progress, Math.min(pause * 1.5, 1000));
}
if (document.getElementById("progress")) follow(document.getElementById("progress"), 150);
